"""Events and restarts that cannot work are refused before anything starts, by the CLI and by the operator."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from paceline.cli import main
from tests.support.manifests import NOTHING, data_cache, round_
from tests.unit.engine.replicated import Replicated, cached, fault, on_cache, on_members, timed

FILES = data_cache("kv", generator={"command": ["true"]})


def restarted(**restart):
    return round_(), round_("again", restart=[{"system": "kv", **restart}])


REFUSED = {
    "rounds[0].events[0].system: there is no system 'kvs'; did you mean kv?": [
        on_members(timed(fault(1, system="kvs")))
    ],
    "rounds[0].events[0].system: there is no system 'kv': the run has none": [
        FILES,
        on_cache(timed(fault(1))),
    ],
    "rounds[0].events[1].member: kv has the members 0 to 2": [
        on_members(timed(fault(1), fault(1, member=3)))
    ],
    "rounds[0].events[0].member: kv has the members 0 to 1": [
        cached(replicas=2),
        on_cache(timed(fault(1, member=2))),
    ],
    "rounds[0].events[0].member: must be a member's index, or {command": [
        on_members(timed(fault(1, member="leader")))
    ],
    "rounds[0].events[0].at: is not before the round's end, at 20s": [on_members(timed(fault(20)))],
    "rounds[0].events[0].duration: would end at 21s": [on_members(timed(fault(15, duration=6)))],
    "rounds[0].events[1]: overlaps events[0], which has member 0 of kv from 1s until 6s": [
        on_members(timed(fault(1, duration=5), fault(5, "pause", duration=1)))
    ],
    "rounds[0].events[1]: overlaps events[0], which has member 2 of kv from 1s for good": [
        on_members(timed(fault(1, member=2), fault(15, member=2)))
    ],
    "rounds[1].restart[0].parameters.rows: is not among the cache's nonIdentifying parameters": [
        cached(),
        on_cache(*restarted(parameters={"rows": 2})),
    ],
    "rounds[1].restart[0].parameters: only a cached system has parameters": [
        on_members(*restarted(parameters={"rows": 2}))
    ],
    "rounds[1].restart[0].system: there is no system 'db'": [on_members(*restarted(system="db"))],
    "rounds[0].restart: the systems have only just started": [on_members(restarted()[1])],
}


@pytest.fixture
def validate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in ("work.py", "fill.py"):
        Path(module).write_text(NOTHING)

    def run(*manifests):
        Path("bench.yaml").write_text("\n---\n".join(map(json.dumps, manifests)))
        return CliRunner().invoke(main, ["validate", "bench.yaml"], catch_exceptions=False)

    return run


@pytest.mark.parametrize("words", REFUSED)
def test_the_cli_refuses_it_at_its_place(words, validate):
    refused = validate(*REFUSED[words])
    assert refused.exit_code == 2 and f"spec.{words}" in " ".join(refused.stderr.split())


@pytest.mark.parametrize("words", REFUSED)
def test_the_operator_refuses_it_at_its_place_and_starts_nothing(words):
    simulation = Replicated().play(*REFUSED[words])
    reason, message = simulation.outcome
    assert (reason, simulation.pods) == ("InvalidSpec", []) and f"spec.{words}" in message


def test_events_may_follow_each_other_closely_and_overlap_on_other_members(validate):
    events = fault(1, duration=4), fault(5, "pause", duration=15), fault(2, member=1)
    accepted = validate(on_members(timed(*events, fault(2, member={"command": ["leader"]}))))
    assert accepted.exit_code == 0, accepted.stderr
