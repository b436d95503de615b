"""Runs the SDK's tasks in this process, with a real Node and the real caliper-core."""

import json
import time

import psutil
import pytest

from paceline.results.aggregate.merge import merge_round
from paceline_sdk.caliper.setup import run_setup
from paceline_sdk.caliper.worker_arguments import pack
from paceline_sdk.tasks.control import Control
from paceline_sdk.tasks.prepare import run_prepare
from paceline_sdk.tasks.round import run_round
from paceline_sdk.user_code import masking
from tests.support.caliper_workspace import write_workspace
from tests.support.node_packages import node_modules


class Tasks:
    def __init__(self, folder):
        self.workspace, self.workdir = folder / "work space", folder / "work"
        self.packages = node_modules("core-0.6")
        self.caliper = {"networkConfig": "network.yaml", "packages": [], "settings": {}, "timeout": 600}
        self.systems = {}
        self.control = Control()

    def _assignment(self, files, **fields):
        write_workspace(self.workspace, self.packages, **files)
        return {"caliper": self.caliper | {"workspace": str(self.workspace)}, **fields}

    def prepare(self, *modules, parameters=None, **files):
        workloads = [
            {"label": f"r{n}", "module": each, "arguments": {"n": n}} for n, each in enumerate(modules)
        ]
        assignment = self._assignment(files, workloads=workloads, parameters=json.dumps(parameters or {}))
        return json.loads(run_prepare(assignment)["parameters"])

    def set_up(self, workers=1, init=True, install=True, **files):
        assignment = self._assignment(
            files, systems=self.systems, init=init, install=install, workers=workers
        )
        return run_setup(assignment, {}, Control())["workerArguments"]

    def measure(self, source, *, index=0, total=1, parameters=None, prepared=None, files=None, **round_):
        """One worker's measurement."""
        assignment = self._assignment(
            {"work_js": source, **(files or {})},
            index=index,
            total=total,
            round={"index": 3, "label": "only", "module": "work.js", "arguments": {}, **round_},
            systems=self.systems,
            artifactsPath=self.workdir,
        )
        assignment["caliper"] |= {"firstWorker": 0, "workerArguments": prepared or pack(["{}"] * total, {})}
        self.control = Control(lambda: self.control.open(time.monotonic_ns(), 0))
        return run_round(assignment, parameters or {}, 1, self.control)

    def round(self, source, **fields):
        """The figures of a round of one worker."""
        return merge_round("only", 1, {0: json.loads(json.dumps(self.measure(source, **fields)))}, [])


@pytest.fixture
def tasks(tmp_path, monkeypatch):
    (files := tmp_path / "work" / "files").mkdir(parents=True)
    monkeypatch.chdir(files)
    monkeypatch.syspath_prepend(files)
    monkeypatch.setenv("PACELINE_WORKDIR", str(files.parent))
    monkeypatch.delenv("NODE_PATH", raising=False)
    monkeypatch.setattr(masking, "_referenced", frozenset())
    before = set(psutil.Process().children())
    yield Tasks(tmp_path)
    assert [each for each in psutil.Process().children() if each not in before] == []
