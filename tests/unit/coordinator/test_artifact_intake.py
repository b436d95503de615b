"""What the coordinator takes of the artifacts that workers offer."""

import asyncio
import tracemalloc

import pytest

from paceline.api.protocol.artifacts import ArtifactRoom, Artifacts
from paceline.api.protocol.report import Report
from paceline.coordinator.artifact_intake import ArtifactIntake
from paceline.coordinator.broker import Broker
from paceline.coordinator.caller import Caller
from paceline.engine.core.actions import Orders
from paceline.engine.core.state import ObjectRef
from tests.unit.engine.calls import post_report

OWNER = ObjectRef("Benchmark", "one", "bench")
ROOM = ArtifactRoom(size=10, files=3)


def listing(*files):
    return Artifacts(files=[{"name": name, "size": size} for name, size in files])


def test_a_file_that_does_not_fit_or_has_an_unfit_name_is_never_asked_for():
    intake = ArtifactIntake()
    files = [("../up", 1), ("/root", 1), ("large", 11), ("a", 4), ("b", 6), ("c", 1), ("d", 0), ("e", 0)]
    intake.offer(0, listing(*files), ROOM)
    assert intake.missing(0) == [3, 4]
    assert not intake.receive(0, 2, 0, b"x") and not intake.receive(1, 3, 0, b"x")
    assert intake.receive(0, 3, 0, b"1234") and intake.receive(0, 4, 0, b"123456")
    received = intake.received(0)
    assert [each.name for each in received.received] == ["a", "b", "d"]
    assert [each.name for each in received.dropped] == ["../up", "/root", "large", "c", "e"]


def test_pieces_may_be_repeated_but_leave_no_gap_and_do_not_exceed_the_offer():
    intake = ArtifactIntake()
    intake.offer(0, listing(("a", 4)), ROOM)
    assert not intake.receive(0, 0, 2, b"34")
    assert intake.receive(0, 0, 0, b"12") and intake.receive(0, 0, 0, b"12")
    intake.offer(0, listing(("a", 4)), ROOM)
    with pytest.raises(ValueError, match="longer than the 4 bytes"):
        intake.receive(0, 0, 2, b"345")
    assert intake.receive(0, 0, 2, b"34")
    assert (intake.missing(0), intake.received(0).received[0].content) == ([], b"1234")


def test_a_changed_offer_gives_its_room_back():
    intake = ArtifactIntake()
    intake.offer(0, listing(("unreadable", 10)), ROOM)
    intake.offer(0, listing(("a", 1)), ROOM)
    intake.offer(1, listing(("b", 9)), ROOM)
    assert (intake.missing(0), intake.missing(1)) == ([0], [0])


def test_1000_workers_that_offer_a_gibibyte_send_and_leave_only_what_the_run_keeps():
    broker, size, sent = Broker(lambda _: None), 2**20, []
    broker.post(OWNER, {"task": Orders("stop", artifact_room=ArtifactRoom(4 * size, 2000))})

    async def work(index):
        caller = Caller(OWNER, "task", "uid", index, str(index), "/home")
        report = lambda: Report(state="done", artifacts=listing((f"{index:0200}", size)))  # noqa: E731
        while (await post_report(broker, caller, report()))["order"] == "upload":
            assert index not in broker.reports(OWNER)["task"]
            await asyncio.sleep(0)
            sent.append(broker.take_artifact(caller, 0, 0, bytes([index]) * size))

    async def all_work():
        await asyncio.gather(*map(work, range(1000)))

    tracemalloc.start()
    try:
        asyncio.run(all_work())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    reports = broker.reports(OWNER)["task"].values()
    assert (len(reports), sent) == (1000, [True] * 4)
    assert sum(each.artifacts.dropped_count for each in reports) == 996
    assert peak < 16 * size
