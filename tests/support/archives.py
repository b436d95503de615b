"""Made-up runs for tests of the archive, and the CLI in the test's own process for reading them."""

import hashlib
import json
import os
import time
from pathlib import Path

from click.testing import CliRunner

from paceline.api.results.records import Origin, RunResult
from paceline.api.results.round import RoundResult
from paceline.api.results.suite import SuiteResult
from paceline.archive.packing import Packer, RunRecords
from paceline.cli.commands import main
from paceline.engine.core.naming import child_name
from paceline.engine.core.state import Resource
from tests.support.backends import Ended

DAY = 86400


def records_of(name="bench", number=1, *, uid=None, namespace=None, age=0, artifacts=(), suite=False, **more):
    """`artifacts` maps names to contents. `age` is how many seconds ago the run ended."""
    kind, ended = "BenchmarkSuite" if suite else "Benchmark", int(time.time() - age)
    uid = uid or f"{kind}/{namespace}/{name}"
    fields = {
        "name": name,
        "run": number,
        "phase": "Succeeded",
        "reason": "Passed",
        "message": "made up",
        "masked": True,
        "started_at": ended - 1,
        "finished_at": ended,
        "origin": Origin(paceline="0", site="cluster" if namespace else "local", namespace=namespace),
    }
    blobs = {hashlib.sha256(content).hexdigest(): content for content in dict(artifacts).values()}
    listed = [
        {"round": "only", "worker": 0, "name": file, "size": len(content), "record": "artifacts"}
        | {"sha256": hashlib.sha256(content).hexdigest()}
        for file, content in dict(artifacts).items()
    ]
    rounds = [RoundResult(label="only", workers=1, succeeded=10, throughput=10.0 * number)]
    result = (
        SuiteResult(**fields | more)
        if suite
        else RunResult(**fields | {"artifacts": listed, "rounds": rounds} | more)
    )
    record = child_name(Resource(kind, name, uid, {}), number, "result")
    return RunRecords(kind, name, uid, number, {record: {"result.json": result.text()}}, blobs)


def made_up(*arguments, **options):
    return Packer(records_of(*arguments, **options)).finish()


def made_up_suite(name="nightly", number=1, **options):
    """Two steps, and then the suite's run."""
    packer = Packer(records_of(name, number, suite=True, **options))
    steps = [records_of(f"{name}-{number}-{step}", uid=f"{name}{number}{step}", **options) for step in "ab"]
    return [*map(packer.step, steps), packer.finish()]


def files_in(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def age_files(folder, seconds):
    for path in Path(folder).rglob("*"):
        os.utime(path, (time.time() - seconds,) * 2)


def reseal(summary, **changes):
    """Edits a summary's file as someone would who knows the format."""
    fields = {name: value for name, value in json.loads(summary.read_text()).items() if name != "sha256"}
    text = json.dumps(fields | changes).removesuffix("}")
    summary.write_text(f'{text},"sha256":"{hashlib.sha256(text.encode()).hexdigest()}"}}\n')


def in_process(home, *words, **variables):
    """Much quicker than a process, for commands that start no run."""
    variables = {"PACELINE_HOME": str(home), "PACELINE_ARCHIVE": None} | variables
    ended = CliRunner().invoke(main, [str(word) for word in words], env=variables, catch_exceptions=False)
    return Ended(ended.exit_code, ended.stdout, ended.stderr)
