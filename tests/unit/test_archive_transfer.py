"""How a run's records reach the archive task, and which local runs a new one adopts."""

import asyncio
import random

import pytest

from paceline.api.protocol.archive import WaitingRun
from paceline.api.protocol.assignment import ArchiveAssignment, CheckAssignment
from paceline.api.spec.archive import ArchiveSpec
from paceline.api.spec.suite import SuiteSpec
from paceline.api.validation import Invalid, validate
from paceline.archive.packing import RunRecords
from paceline.archive.transfer import decode, encode
from paceline.coordinator.caller import Refused
from paceline.coordinator.run_downloads import RUNS, RunDownloads
from paceline.engine.core.state import ObjectRef, Resource
from paceline.local.archiving import adopt_waiting_runs
from paceline.local.home import Home
from tests.support.manifests import round_, suite

URL = "s3://perf/results"
ASSIGNMENT = ArchiveAssignment(url=URL, runs=[WaitingRun(number=3, steps=["step"])], writer="")


def test_records_and_artifacts_arrive_exactly_and_a_cut_is_noticed():
    dice = random.Random(1)
    for _ in range(200):
        text = "".join(dice.choices('a\n\r"\\\0é\ud800\u2028', k=dice.randrange(20)))
        blobs = {f"{number}": dice.randbytes(dice.randrange(300)) for number in range(dice.randrange(4))}
        run = RunRecords("Benchmark", "bench", "uid", 3, {"record": {"worker-0.log": text}}, blobs)
        content = encode(run)
        assert decode(content) == run
        with pytest.raises(ValueError, match=r"not found|did not arrive whole"):
            decode(content[: dice.randrange(len(content))])


@pytest.mark.parametrize(
    ("assignment", "path", "export", "answer"),
    [
        (ASSIGNMENT, "3", b"records", b"records"),
        (ASSIGNMENT, "3/step", b"records", b"records"),
        (ASSIGNMENT, "2", b"records", 403),
        (ASSIGNMENT, "3/other", b"records", 403),
        (CheckAssignment(), "3", b"records", 403),
        (None, "3", b"records", 403),
        (ASSIGNMENT, "3", None, 410),
        (ASSIGNMENT, "3", OSError(), 503),
    ],
)
def test_a_task_gets_only_its_own_runs_and_an_outage_is_not_taken_for_a_lost_run(
    assignment, path, export, answer
):
    async def exported(*_):
        if isinstance(export, Exception):
            raise export
        return export

    async def ask():
        target = RUNS.fullmatch(f"/v1/runs/{path}".encode())
        try:
            async with RunDownloads(exported).open(
                ObjectRef("Benchmark", "", "a"), assignment, target
            ) as content:
                return content
        except Refused as refused:
            return refused.status

    assert asyncio.run(ask()) == answer


def test_a_local_run_adopts_what_waits_or_was_interrupted_and_spares_twenty_beyond_the_limit(tmp_path):
    home = Home(tmp_path)

    def add(spec, **archive):
        folder = home.new_run("bench")
        status = {"archive": {"through": int(folder.path.name), **archive}} if archive else {}
        folder.put(Resource("Benchmark", "bench", "uid", spec, status))

    def adopted(limit=10):
        return adopt_waiting_runs(home, "bench", limit, lambda folder: folder.path.name == "6")

    spec = {"archive": {"url": URL}}
    add(spec, waiting=[1])
    add(spec, adopted=[1], waiting=[])
    add({})
    add(spec, waiting=[4])
    add(spec)
    add(spec)
    assert (adopted().waiting, adopted().lost) == ([4, 5], None)
    for number in range(7, 27):
        add(spec, waiting=[number])
    assert (adopted(2).waiting, adopted(2).lost.run) == ([5, *range(7, 27)], 4)


@pytest.mark.parametrize(
    ("volume", "path", "lasts"),
    [
        ("persistentVolumeClaim", "/data", True),
        ("persistentVolumeClaim", "/dat", False),
        ("emptyDir", "/data", False),
    ],
)
def test_a_folder_on_a_cluster_must_be_in_a_lasting_volume(volume, path, lasts):
    pod = {"volumes": [{"name": "v", volume: {}}], "volumeMounts": [{"name": "v", "mountPath": path}]}
    assert validate(ArchiveSpec, {"url": "file:///data/runs", "pod": pod}).outlasts_its_pod == lasts


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"archive": {"url": "s3://me:hunter2@perf"}}, "spec.archive.url: .*holds no credentials"),
        (
            {"archive": {"url": URL, "pod": {"env": [{"name": "A", "value": "$(round.label)"}]}}},
            "not known here",
        ),
        (
            {"template": {"archive": {"url": URL}}},
            "spec.template.spec.archive: belongs in the suite's own spec",
        ),
    ],
)
def test_a_wrong_archive_is_refused_with_its_place(fields, problem):
    with pytest.raises(Invalid, match=problem) as refusal:
        validate(SuiteSpec, suite(round_(), **fields)["spec"], "spec")
    assert "hunter2" not in str(refusal.value)
