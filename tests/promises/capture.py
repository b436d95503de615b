"""What this version stores, from real runs on both backends.

`python -m tests.promises.capture NAME` writes stored/NAME/, with the development cluster up.
Do so when a stored format changes, and never change or remove an earlier one.
"""

import json
import os
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

from paceline.engine.core.actions import WriteRecord
from paceline.kube.resources.configmap_records import config_maps
from paceline.kube.resources.metadata import SCOPE, as_resource
from tests.promises import remote_cache
from tests.support.archives import files_in
from tests.support.backends import BackendUnderTest
from tests.support.kube import Kube
from tests.support.manifests import benchmark, data_cache, paced, round_, suite
from tests.support.waiting import eventually

STORED = Path(__file__).with_name("stored")
LARGE = {"large.txt": "é" * 1_000_000}
SOURCE = """\
from paceline_sdk import Generator, Workload


class Fill(Generator):
    def generate(self):
        (self.context.path / "rows").write_text(str(self.context.parameters["rows"]))
        self.context.publish("made", True)


class Read(Workload):
    def prepare_worker_parameters(self, parameters):
        parameters["large"] = 2**64 - 1

    def initialize(self):
        caches = self.context.caches
        self.context.publish("rows", (caches["data"].path / "rows").read_text())
        self.context.publish("sets", caches["shared"].parameter_sets)
        caches["shared"].add({"loaded": 1})
        print("a line for the log")

    def submit(self, operation):
        self.context.publish("drawn", operation.random.random())
        if operation.index == 0:
            operation.fail("on purpose")
"""
FILES = {"work.py": SOURCE}
METRIC = {"name": "score", "regex": r"(\d+)", "better": "higher"}
MANIFESTS = [
    data_cache(parameters={"rows": 1e3}, generator={"module": "work:Fill", "files": FILES}),
    data_cache("shared", mode="Shared"),
    benchmark(
        round_(module="work:Read", txNumber=5, rateControl=paced(100), thresholds=["failed == 1"]),
        files=FILES,
        caches=[{"name": "data"}, {"name": "shared"}],
    ),
    suite(
        {"label": "only", "command": ["echo", "$(matrix.score)"], "metrics": [METRIC]},
        matrix={"score": [1, 2]},
        maxRegression="5%",
    ),
]
WITH_AN_ARTIFACT = benchmark(
    {"label": "only", "command": ["sh", "-c", 'echo kept >"$0/note.txt"', "$(artifacts.path)"]},
    name="with-an-artifact",
    tags={"commit": "3f2a91c"},
)


def _run(backend):
    ended = backend.run(*MANIFESTS)
    assert ended.code == 0, ended.err


def _local(folder):
    """Directories are null, since Git keeps no empty one."""
    _run(backend := BackendUnderTest(folder / "local", dict(os.environ)))
    results = {name: backend.cli("report", name, "-o", "json").passed() for name in ("bench", "suite")}
    paths = sorted(backend.home.rglob("*"))
    home = {
        str(path.relative_to(backend.home)): path.read_text() if path.is_file() else None for path in paths
    }
    return results, home


def _archive(folder):
    """The runs of both backends in one archive, with one more that has an artifact, and what each reports."""
    backend = BackendUnderTest(folder / "archive", dict(os.environ))
    assert backend.run(WITH_AN_ARTIFACT).code == 0
    for other in folder.glob("*/home/archive"):
        if not other.is_relative_to(backend.home):
            shutil.copytree(other, backend.home / "archive", dirs_exist_ok=True)
    ids = [each["id"] for each in backend.cli("list", "--archived", "--steps", "-o", "json").passed()]
    files = files_in(backend.home / "archive")
    return {
        "files": {name: files[name].decode() for name in sorted(files) if name.startswith("v1/")},
        "results": {each: backend.cli("report", f"@{each}", "-o", "json").passed() for each in ids},
    }


def _cluster(folder):
    kube = Kube(f"stored-{secrets.token_hex(4)}", dict(os.environ))
    kube.run("create", "namespace", kube.namespace)
    try:
        _run(BackendUnderTest(folder / "cluster", kube.environment, kube))
        eventually(
            lambda: not kube.names("jobs") and not kube.status("data", "datacache")["entries"][0]["users"]
        )
        objects = {}
        for plural in (
            "benchmarks",
            "benchmarksuites",
            "datacaches",
            "configmaps",
            "persistentvolumeclaims",
            "volumesnapshots",
        ):
            for body in kube.list(plural):
                meta = body["metadata"]
                if (
                    body["apiVersion"].startswith("paceline")
                    or meta.get("labels", {}).get(SCOPE, "sdk") != "sdk"
                ):
                    meta.pop("annotations", None)
                    objects.setdefault(plural, []).append(body)
    finally:
        kube.run("delete", "namespace", kube.namespace, "--wait=false")
    owner = as_resource(objects["benchmarks"][0])
    objects["configmaps"] += config_maps(owner, WriteRecord("large", "run-1", LARGE))
    return objects


if __name__ == "__main__":
    (name,) = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        results, home = _local(Path(scratch))
        parts = {"manifests": MANIFESTS, "results": results, "home": home, "cluster": _cluster(Path(scratch))}
        parts["remote"] = remote_cache.capture(Path(scratch))
        parts["archive"] = _archive(Path(scratch))
    (STORED / name).mkdir()
    for part, content in parts.items():
        (STORED / name / f"{part}.json").write_text(json.dumps(content, indent=1) + "\n")
