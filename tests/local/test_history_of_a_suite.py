import pytest

from tests.support.manifests import suite


@pytest.mark.slow
def test_a_suites_history_names_the_variant_that_regressed_and_the_commit(local):
    metric = {"name": "seconds", "regex": r"([\d.]+)", "better": "lower"}
    manifest = suite(
        {"label": "read", "command": ["cat", f"{local.folder}/$(matrix.store)"], "metrics": [metric]},
        matrix={"store": ["a", "b"]},
        repetitions=1,
        rankBy={"metric": "seconds"},
    )
    local.write("a", "1.5\n")
    for commit, seconds in enumerate([2.5] * 5 + [4.5]):
        local.write("b", f"{seconds}\n")
        local.run(manifest, "--tag", f"commit=c{commit}").passed()

    ended = local.cli("history", "suite", "--fail-on-regression", "-o", "json")
    ended.failed(1, "read:seconds of b is worse since run 6", "commit=c5")
    assert [(each["variant"], each["values"][-1]) for each in ended.json["series"]] == [
        ("a", 1.5),
        ("b", 4.5),
    ]
    assert not any(run["setupChanged"] for run in ended.json["runs"])
