"""Rounds with events. `member_promises.py` checks besides that each fires once, and that nothing is left."""

import asyncio

import pytest

from tests.support.manifests import round_
from tests.unit.engine.replicated import (
    Replicated,
    crash_after,
    crashing,
    fault,
    on_members,
    own,
    slow,
    timed,
)
from tests.unit.engine.simulation import STORM
from tests.unit.engine.virtual_time import Clock

ENDS = {"kill": "start", "stop": "start", "pause": "resume"}
COMMAND = {"at": 14, "command": ["sleep", "2"]}


def chosen(text):
    return {"command": ["echo", text]}


def every_kind(member):
    return timed(
        fault(2, "kill", member(0), 3),
        fault(6, "stop", member(1), 3),
        fault(10, "pause", member(2), 3),
        COMMAND,
    )


def events_of(simulation, round_=0):
    return simulation.result()["rounds"][round_]["events"]


def assert_true_instants(simulation):
    start, acts = simulation.result()["rounds"][0]["startedAt"], simulation.promises.members.acts
    for event in events_of(simulation):
        if event["action"] == "command":
            (began,) = (each.at for each in acts if each.system == "sleep")
            ended = began + 2
        else:
            theirs = {each.what: each.at for each in acts if each.index == event["member"]}
            began, ended = theirs[event["action"]], theirs[ENDS[event["action"]]]
        assert (event["at"], event["until"]) == pytest.approx((began - start, ended - start), abs=0.003)


async def in_the_event(simulation):
    await simulation.until(lambda: simulation.acts)
    await asyncio.sleep(1)


@crash_after(30)
@pytest.mark.parametrize(
    "member", [int, lambda index: chosen(f"the leader is\n{index}")], ids=["index", "command"]
)
def test_each_event_fires_once_and_the_result_has_its_instants_after_a_crash_at_any_write(member, writes):
    for simulation in crashing(writes, on_members(every_kind(member))):
        assert simulation.outcome[0] == "Passed", simulation.outcome
        events = events_of(simulation)
        assert [(each["action"], each["member"]) for each in events] == [
            ("kill", 0), ("stop", 1), ("pause", 2), ("command", None),
        ]  # fmt: skip
        assert_true_instants(simulation)
        assert all(0 <= each["at"] - each["planned"] < (0.25 if member is int else 2) for each in events)
        assert "events" not in simulation.status("bench")


@pytest.mark.parametrize("seed", [0, *slow(*range(1, 12))])
def test_faults_of_the_api_server_and_restarts_neither_repeat_nor_lose_an_event(seed):
    async def restarts(simulation):
        await simulation.until(simulation.started)
        for _ in range(4):
            await asyncio.sleep(simulation.random.uniform(0, 20))
            simulation.restart()

    events = fault(30, "kill", 0, 5), fault(40, "pause", chosen("2"), 5), COMMAND | {"at": 50}
    simulation = Replicated(seed=seed, weather=STORM).play(
        on_members(timed(*events, seconds=300)), then=restarts
    )
    assert simulation.outcome[0] == "Passed", simulation.outcome
    assert_true_instants(simulation)


def test_events_are_on_time_while_no_operator_runs():
    async def absence(simulation):
        await simulation.until(simulation.started)
        simulation.operator.kill()
        await asyncio.sleep(60)
        simulation.operator = simulation.another_operator()

    simulation = Replicated().play(on_members(every_kind(int)), then=absence)
    assert [each["at"] for each in events_of(simulation)] == pytest.approx([2, 6, 10, 14], abs=0.01)
    assert simulation.outcome[0] == "Passed"


@crash_after(22)
@pytest.mark.parametrize("kind", ["scenarios", "command"])
def test_other_kinds_of_round_have_events_too(kind, writes):
    scenarios = [{"name": name, "workload": {"module": "work"}} for name in "ab"]
    work = {"scenarios": scenarios, "txDuration": 20} if kind == "scenarios" else {"command": ["sleep", "20"]}
    manifest = on_members({"label": "other", "events": [fault(3, "kill", 1, 4), COMMAND], **work})
    for simulation in crashing(writes, manifest):
        assert simulation.outcome[0] == "Passed", simulation.outcome
        assert len(events_of(simulation)) == 2
        assert_true_instants(simulation)


def test_the_wait_for_a_member_is_no_part_of_a_command_round():
    simulation = Replicated()
    simulation.nodes.recovery_time = 40
    work = {"label": "c", "command": ["sleep", "10"], "timeout": 20, "events": [fault(3, duration=4)]}
    simulation.play(on_members(work))
    assert simulation.outcome[0] == "Passed", simulation.outcome
    (measured,) = simulation.result()["rounds"]
    assert measured["endedAt"] - measured["startedAt"] < 13


def test_the_next_round_waits_until_the_member_is_ready_again():
    async def watch(simulation):
        await simulation.until(lambda: len(simulation.promises.measurements) == 2)
        assert Clock.time() >= simulation.promises.members.acts[-1].at + 50

    simulation = Replicated()
    simulation.nodes.recovery_time = 50
    simulation.play(on_members(timed(fault(3, duration=4)), round_()), then=watch)
    assert simulation.outcome[0] == "Passed"


@pytest.mark.parametrize("timeout", [25, 600])
def test_a_member_that_is_not_ready_again_fails_the_run(timeout):
    simulation = Replicated()
    simulation.nodes.recovery_time = 1e6
    simulation.play(on_members(timed(fault(3, "kill", 1, 4), timeout=timeout), round_(), startTimeout=60))
    reason, message = simulation.outcome
    assert reason == "SystemFailed"
    assert "system kv, member 1 was not ready again within the startTimeout of 60s after its kill" in message
    assert [each["at"] for each in events_of(simulation)] == [pytest.approx(3, abs=0.01)]


@pytest.mark.parametrize(("victim", "when"), [(1, 0), (0, 8)], ids=["another", "the-same-later"])
def test_a_death_that_no_event_explains_fails_the_run(victim, when):
    async def death(simulation):
        await in_the_event(simulation)
        await asyncio.sleep(when)
        simulation.nodes.kill(simulation.pod_of(victim))

    simulation = Replicated().play(on_members(timed(fault(3, duration=4))), then=death)
    reason, message = simulation.outcome
    assert reason == "SystemFailed" and f"system kv, member {victim} exited with code 137" in message
    assert events_of(simulation)[0]["at"] == pytest.approx(3, abs=0.01)


@crash_after(22)
@pytest.mark.parametrize(
    "event",
    [fault(30), fault(30, member=chosen("1")), COMMAND | {"at": 30}],
    ids=["index", "chosen", "command"],
)
def test_a_round_that_ends_before_its_event_fails_and_the_event_never_fires(event, writes):
    for simulation in crashing(writes, on_members(round_(events=[event]), round_("never"))):
        reason, message = simulation.outcome
        assert reason == "EventFailed" and "the round ended before 30s" in message
        assert [each["at"] for each in events_of(simulation)] == [None]
        assert (simulation.acts, len(simulation.promises.measurements)) == ([], 1)


@pytest.mark.parametrize(
    ("event", "reason", "words"),
    [
        (
            fault(3, member=chosen("3")),
            "EventFailed",
            "from 0 to 2 on a line of its own, but its output ends with '3'",
        ),
        (fault(3, member=chosen("")), "EventFailed", "but its output ends with ''"),
        (fault(3, member=chosen("0\n2")), "EventFailed", "must print one index"),
        (fault(3, member={"command": ["sleep", "99"]}), "EventFailed", "its command had not succeeded when"),
        (fault(3, member={"command": ["false"]}), "CommandFailed", "exited with code 1"),
        ({"at": 3, "command": ["false"]}, "CommandFailed", "exited with code 1"),
        ({"at": 3, "command": ["sleep", "9999"]}, "EventFailed", "has not ended within the round's timeout"),
        (fault(3, "stop", duration=9), "EventFailed", "did not stop within its stopTimeout of 5s"),
    ],
)
def test_an_event_that_goes_wrong_fails_the_run_with_its_place(event, reason, words):
    simulation = Replicated()
    simulation.nodes.stop_time = 99
    simulation.play(on_members(timed(event, timeout=40), systems=[own(stopTimeout=5)]))
    found, message = simulation.outcome
    assert found == reason and words in message and 'events[0] of round "faults"' in message, message


def test_a_round_that_ends_during_a_fault_fails():
    simulation = Replicated().play(on_members(round_(events=[fault(0, "pause", duration=30)])))
    reason, message = simulation.outcome
    assert reason == "EventFailed" and "into its duration of 30s" in message, message


def test_a_command_that_does_not_start_after_its_gate_has_the_start_timeout():
    simulation = Replicated()
    simulation.nodes.pull_time = lambda pod: 1e6 * ("-event-" in pod["metadata"]["name"])
    simulation.play(on_members(timed(COMMAND, seconds=500), startTimeout=60))
    reason, message = simulation.outcome
    assert reason == "StartTimeout" and message.startswith('events[0] of round "faults"'), message


@pytest.mark.parametrize(("silence", "reason"), [(30, "Passed"), (1e6, "EventFailed")])
def test_the_log_of_a_members_command_is_asked_for_again(silence, reason):
    async def silent_node(simulation):
        await simulation.until(simulation.started)
        (pod,) = (each for each in simulation.server.all("pods") if "-event-" in each["metadata"]["name"])
        simulation.server.logs[pod["metadata"]["uid"]] = None
        heal = lambda: simulation.server.logs.update({pod["metadata"]["uid"]: b"1"})  # noqa: E731
        asyncio.get_running_loop().call_later(silence, heal)

    manifest = on_members(timed(fault(3, member=chosen("1")), seconds=200))
    found, message = Replicated().play(manifest, then=silent_node).outcome
    assert found == reason and (reason == "Passed" or "its output cannot be read" in message), message


def test_an_event_for_a_member_that_stays_down_fails_the_run():
    simulation = Replicated().play(on_members(timed(fault(3)), timed(fault(3, "pause"), label="again")))
    assert simulation.outcome[0] == "EventFailed" and "had left the member down" in simulation.outcome[1]


@crash_after(26)
@pytest.mark.parametrize("end", ["Cancelled", "Aborted"])
def test_a_run_that_ends_in_an_event_continues_the_member_and_fires_no_other(end, writes):
    class SlowToEnd(Replicated):
        """The later events fall due while the round's figures are stored."""

        def __init__(self):
            super().__init__()
            self.delay = lambda body: 15 * ("round.json" in (body or {}).get("data", ()))

    async def cancel(simulation):
        await in_the_event(simulation)
        simulation.edit("bench", cancel=1)

    events = fault(0, "pause", 0, 50), fault(10, "kill", 1), COMMAND | {"at": 10}
    failing = {"failing": 9, "soFar": {"begin": 0, "until": 6, "whole": {"failed": 9}}}
    aborting = {"arguments": failing, "abortOn": ["errorRate > 20%"]} if end == "Aborted" else {}
    manifest = on_members(timed(*events, seconds=60, **aborting))
    for simulation in crashing(writes, manifest, then=None if aborting else cancel, kind=SlowToEnd):
        assert simulation.outcome[0] == end
        assert simulation.acts == [("pause", "kv", 0), ("resume", "kv", 0)]
        assert [each["at"] is not None for each in events_of(simulation)] == [True, False, False]
        assert "events" not in simulation.status("bench")


def test_a_cancelled_command_round_leaves_no_events_in_the_status():
    async def cancel(simulation):
        await in_the_event(simulation)
        simulation.edit("bench", cancel=1)

    work = {"label": "c", "command": ["sleep", "60"], "events": [fault(3, "pause")]}
    status = Replicated().play(on_members(work), then=cancel).status("bench")
    assert status["reason"] == "Cancelled" and "events" not in status


def test_a_run_that_is_deleted_in_an_event_leaves_nothing():
    async def delete(simulation):
        await in_the_event(simulation)
        assert [len(simulation.server.all(each)) for each in ("services", "persistentvolumeclaims")] == [3, 3]
        simulation.delete("bench")

    rounds = timed(fault(3, "pause"), COMMAND), round_(restart=[{"system": "kv"}])
    simulation = Replicated().play(on_members(*rounds), then=delete)
    assert not any(simulation.server.objects.values())


def test_progress_names_the_member_that_is_down_and_each_event_is_announced_once():
    simulation, seen = Replicated(), []
    simulation.nodes.recovery_time = 20
    simulation.server.watchers.append(
        lambda plural, _, new: plural == "benchmarks" and seen.append(new["status"].get("progress", {}))
    )
    simulation.play(on_members(timed(fault(3, "kill", 1, 10), fault(6, "pause", 2, 4))))
    summaries = [each.get("summary", "") for each in seen]
    headings = [each.partition(":")[0].removeprefix("round 1/1 faults") for each in summaries if "%" in each]
    changes = [now for before, now in zip([None, *headings], headings, strict=False) if now != before]
    assert changes == ["", " (kv/1 is killed)", " (kv/1 is killed, kv/2 is paused)", " (kv/1 is killed)", ""]
    assert "round 1/1 faults: waiting for the member or the command of events[0]" in summaries
    assert simulation.announced("EventBegan") == ["kill kv/1", "pause kv/2"]
