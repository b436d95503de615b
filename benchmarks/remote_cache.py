"""Remote caches on a local S3 server: a pull against rclone, zstd and tar, and a hit against a miss."""

import contextlib
import json
import os
import random
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import cache, installs, product
from benchmarks.processes import Failure, execute
from benchmarks.table import Row, note, with_spread
from paceline_sdk.shared.volumes import seal
from tests.support import seaweedfs

_URL = f"s3://{seaweedfs.BUCKET}/caches"
_KEY = "0" * 64
_MIB = 2**20
_PEER = "rclone piped into zstd and tar"


def pull(scratch: Path, quick: bool) -> Iterator[Row]:
    tools, mebibytes = installs.rclone_and_zstd(), 64 if quick else 1024
    source, target = scratch / "source", scratch / "target"
    _fill(source, mebibytes)
    with _server(scratch) as env:
        env |= {
            "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
            "RCLONE_CONFIG": str(scratch / "rclone.conf"),
            "RCLONE_S3_PROVIDER": "SeaweedFS",
            "RCLONE_S3_ENDPOINT": env["AWS_ENDPOINT_URL"],
            "RCLONE_S3_ACCESS_KEY_ID": env["AWS_ACCESS_KEY_ID"],
            "RCLONE_S3_SECRET_ACCESS_KEY": env["AWS_SECRET_ACCESS_KEY"],
        }
        archive = f":s3:{seaweedfs.BUCKET}/peer.tar.zst"
        _, push_peak = _transfer("push", source, env)
        _shell(f"tar c data | zstd | rclone rcat {archive}", source, env)
        ours, theirs, peaks = [], [], []
        # The first pair only warms the server up.
        for _ in range(2 if quick else 6):
            seconds, peak = _transfer("pull", _emptied(target), env)
            ours.append(seconds)
            peaks.append(peak)
            theirs.append(_shell(f"rclone cat {archive} | zstd -d | tar x", _emptied(target), env))
            note(f"Paceline {ours[-1]:.2f} s in {peak / _MIB:.0f} MiB, the pipe {theirs[-1]:.2f} s")
    ratio = median(ours[1:]) / median(theirs[1:])
    peer = f"{_PEER}: {with_spread(theirs[1:], '.2f', 's')}"
    figure = with_spread(ours[1:], ".2f", "s")
    yield Row(f"a pull of {mebibytes:,} MiB", figure, peer, ratio, "at most 1.5x", ratio <= 1.5)
    for verb, most in (("pull", max(peaks)), ("push", push_peak)):
        work = f"peak memory of that {verb}"
        yield Row(work, f"{most / _MIB:.0f} MiB", target="under 300 MiB", holds=most < 300 * _MIB)


def hit(scratch: Path, quick: bool) -> Iterator[Row]:
    """Each run has an empty home. The miss has no remote cache, so it does not wait for a push."""
    scale = 1 if quick else 100
    with _server(scratch) as env:
        env |= cache.postgres_path()

        def sample(source: str, **spec: object) -> float:
            recipe, benchmark = cache.documents(scale)
            recipe["spec"] |= spec
            _emptied(scratch / "home")
            began = time.time()
            result = product.run(scratch, recipe, benchmark, env=env).result
            if (used := result.caches[0]).source != source or used.remote_warnings:
                raise Failure(f"the data should have been {source}: {used.source}, {used.remote_warnings}")
            note(f"{source}: {(seconds := cache.first_operation(result.rounds[0].metrics) - began):.2f} s")
            return seconds

        sample("generated", remote={"url": _URL, "push": True})
        pairs = [
            (sample("remote", remote={"url": _URL}), sample("generated")) for _ in range(1 if quick else 3)
        ]
    hits, misses = zip(*pairs, strict=True)
    ratio, peer = median(hits) / median(misses), f"its miss: {with_spread(misses, '.2f', 's')}"
    work = f"to the first operation locally: a remote hit at scale {scale}"
    yield Row(work, with_spread(hits, ".2f", "s"), peer, ratio, "under 1x", ratio < 1)


@contextlib.contextmanager
def _server(scratch: Path) -> Iterator[dict[str, str]]:
    (folder := scratch / "server").mkdir()
    with seaweedfs.seaweedfs(installs.weed(seaweedfs.PACKAGE), folder) as server:
        yield server.variables()


def _fill(root: Path, mebibytes: int) -> None:
    """Files of 16 MiB of random hex digits, which compress to about half."""
    (root / "data").mkdir(parents=True)
    generator = random.Random(0)
    for number in range(mebibytes // 16):
        (root / "data" / str(number)).write_text(generator.randbytes(8 * _MIB).hex())
    seal(root, {"key": _KEY, "parameters": {}, "identifying": [], "images": {}, "outputs": {}})


def _emptied(folder: Path) -> Path:
    """No sample pays for writing out an earlier one's data."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.sync()
    return folder


def _transfer(kind: str, root: Path, env: dict[str, str]) -> tuple[float, int]:
    """The seconds and the peak memory of a whole process, from its start until the data is on disk."""
    remote = {"url": _URL, "root": str(root), "dataCache": "bench", "key": _KEY, "member": 0, "members": 1}
    assignment = {
        "kind": kind,
        "remote": remote | {"scope": None, "system": None},
        "maxAge": None,
        "upload": "0" * 16,
        "replace": None,
        "bytes": 0,
        "generatedAt": 0,
    }
    done = execute(sys.executable, product.SCRIPTS / "transfer.py", json.dumps(assignment), cwd=root, env=env)
    if (result := json.loads(done.output))["outcome"] != f"{kind}ed":
        raise Failure(f"the {kind} failed: {result}")
    return done.wall, result["peak"]


def _shell(command: str, folder: Path, env: dict[str, str]) -> float:
    return execute("bash", "-o", "pipefail", "-c", command, cwd=folder, env=env).wall
