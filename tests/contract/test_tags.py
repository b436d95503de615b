"""Tags from the command line to results, the list, a comparison and a replay."""

import pytest

from tests.support.manifests import benchmark, suite

ROUND = {"label": "only", "command": ["true"]}


@pytest.mark.slow_on_cluster
def test_a_run_keeps_its_tags_and_a_replay_has_only_its_own(backend):
    tags = {"branch": "main", "commit": "0123456"}
    assert (
        backend.run(benchmark(ROUND, tags={"branch": "main"}), "--tag", "commit=0123456").passed()["tags"]
        == tags
    )
    replay = backend.run(benchmark(ROUND), "--replay", "bench/1").failed(
        0, "commit=0123456), but not its tags"
    )
    assert "the plan differs" not in replay.err
    backend.run(benchmark(ROUND), "--replay", "bench/1", "--tag", "commit=1e10").passed()
    listed = backend.cli("list", "bench", "-o", "json").passed()
    assert [each["tags"] for each in listed] == [tags, {}, {"commit": "1e10"}]
    assert "branch=main, commit=0123456" in backend.cli("list").out
    compared = backend.cli("compare", "bench/1", "bench/3", "-o", "json").passed()
    assert [each for each in compared["differences"] if each["kind"] == "plan"] == []


@pytest.mark.slow
def test_a_suites_tags_reach_its_steps_and_its_trend(backend):
    measured = {
        "label": "only",
        "command": ["echo", "1"],
        "metrics": [{"name": "tps", "regex": "(1)", "better": "higher"}],
    }
    result = backend.run(suite(measured), "--tag", "commit=1234567").passed()
    step = backend.cli("report", result["steps"][0]["benchmark"], "-o", "json").passed()
    assert result["tags"] == result["trend"][0]["tags"] == step["tags"] == {"commit": "1234567"}
