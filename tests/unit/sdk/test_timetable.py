"""A member's timetable, with a stand-in for the member and for the clock."""

import random

import pytest

from paceline_sdk.supervisor.timetable import Timetable


class StandInMember:
    def __init__(self, time_to_stop=0.0, stop_timeout=30):
        self.now, self.done, self.probes = 0.0, [], 0
        self.ready = True
        self.timetable = Timetable(self, lambda: self.now, stop_timeout)
        self._ends_at, self._time_to_stop = None, time_to_stop

    def run(self, until, *signals):
        if signals:
            self.timetable.take(signals)
        while (wake := self.now + self.timetable.advance()) <= until:
            self.now = wake
        self.now = until
        return {each["id"]: each for each in self.timetable.reports()}

    def _note(self, what):
        self.done.append((what, round(self.now, 1)))

    def start(self):
        assert not self.is_running()
        self._ends_at = None
        self._note("start")

    def pause(self):
        self._note("pause")

    def resume(self):
        self._note("resume")

    def kill(self):
        self._ends_at = self.now
        self._note("kill")

    def send(self, name):
        self._ends_at = self.now + self._time_to_stop
        self._note(name)

    def is_running(self):
        return self._ends_at is None or self.now < self._ends_at

    def is_ready(self):
        self.probes += 1
        return self.ready


def signal(action, at, duration=None, **fields):
    return {"id": f"{action}@{at}", "action": action, "at": at, "duration": duration, **fields}


@pytest.mark.parametrize("seed", range(30))
def test_each_event_happens_once_and_alone_however_the_orders_are_repeated(seed):
    rng, member = random.Random(seed), StandInMember(time_to_stop=0.5)
    starts = rng.sample(range(1, 20), 5)
    signals = [signal(rng.choice(["kill", "stop", "pause"]), at, rng.randint(1, 6)) for at in starts]
    member.run(0, *signals)
    for until in range(1, 60):
        member.timetable.take(rng.choice([signals, [], signals[:2]]))
        member.run(until)
    reports = member.run(61, *(each | {"over": True} for each in signals))
    words = {"kill": ["kill", "start"], "stop": ["SIGTERM", "start"], "pause": ["pause", "resume"]}
    in_order = sorted(signals, key=lambda each: each["at"])
    assert [what for what, _ in member.done] == [word for each in in_order for word in words[each["action"]]]
    free_at = 0
    for each in in_order:
        report = reports[each["id"]]
        assert report["at"] == pytest.approx(max(each["at"], free_at))
        free_at = report["until"]
        assert free_at == pytest.approx(report["at"] + each["duration"])
        assert report["settled"] and not report["problem"]


def test_a_member_is_probed_only_after_the_round_and_settles_once_it_is_ready():
    member, kill = StandInMember(), signal("kill", 1, 1)
    member.ready = False
    assert not member.run(10, kill)["kill@1"]["settled"] and not member.probes
    assert not member.run(11, kill | {"over": True})["kill@1"]["settled"]
    member.ready = True
    assert member.run(12)["kill@1"]["settled"]


def test_the_rounds_end_cuts_a_duration_short_and_drops_what_has_not_begun():
    member, signals = StandInMember(), [signal("pause", 1, 100), signal("kill", 200)]
    member.run(5, *signals)
    reports = member.run(300, *(each | {"over": True} for each in signals))
    assert member.done == [("pause", 1), ("resume", 5)]
    assert (reports["kill@200"]["at"], reports["kill@200"]["settled"]) == (None, True)


def test_a_member_that_does_not_stop_in_time_is_killed_and_that_is_a_problem():
    member = StandInMember(time_to_stop=99, stop_timeout=3)
    report = member.run(10, signal("stop", 1, 1, signal="SIGINT"))["stop@1"]
    assert member.done == [("SIGINT", 1), ("kill", 4), ("start", 4)]
    assert "stopTimeout of 3s" in report["problem"]


def test_an_event_for_a_member_that_is_down_for_good_is_a_problem():
    member = StandInMember()
    reports = member.run(10, signal("kill", 1), signal("pause", 2, 1))
    assert member.done == [("kill", 1)]
    assert reports["pause@2"]["problem"] == "an earlier event had left the member down"
    assert all(each["settled"] for each in reports.values())
