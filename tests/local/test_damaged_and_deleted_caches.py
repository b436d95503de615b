import os
import shutil

import pytest

from tests.support.caches import FILL, READ, recipe, request, warm
from tests.support.manifests import benchmark, round_, suite
from tests.support.waiting import eventually

CACHE = recipe(FILL + "        (context.path / 'empty').mkdir()\n")
TEMPLATE = {"files": {"work.py": READ}, "caches": [request()]}
READER = benchmark(round_(), **TEMPLATE)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda volume: os.truncate(volume / "data/token", 3), "it has 1 files of 3 bytes"),
        (lambda volume: (volume / "data/empty").rmdir(), "in its folders"),
    ],
    ids=["truncated", "folder"],
)
def test_the_run_that_finds_an_entry_damaged_fills_it_again_and_says_why(local, damage, cause):
    warm(local, CACHE)
    damage(*local.volumes())
    result = local.run(CACHE, READER).passed()
    (use,) = result["caches"]
    assert (use["hit"], "the entry was damaged" in use["message"], cause in use["message"]) == (
        False,
        True,
        True,
    )
    assert result["rounds"][0]["outputs"][0]["token"] == use["manifest"]["outputs"]["token"]
    assert (local.cache_status("data")["attempts"], len(local.volumes())) == (2, 1)


def test_a_spoilt_clone_costs_no_entry(local):
    rounds = round_("spoil", arguments={"spoil": True}), round_()
    manifest = benchmark(*rounds, **TEMPLATE | {"caches": [request(sharing="PerRun")]})
    local.run(CACHE, manifest).failed(3, "BadClone")
    assert local.run(CACHE, READER).passed()["caches"][0]["hit"]


@pytest.mark.parametrize(
    "manifest",
    [READER, suite(round_(txNumber="$(matrix.size)"), template=TEMPLATE, matrix={"size": [1, 2]})],
    ids=["benchmark", "suite"],
)
def test_those_who_wait_for_a_cache_that_is_deleted_in_mid_fill_end_with_the_cause(local, manifest):
    running = local.start_run(recipe(parameters={"rows": 1, "sleep": 3600}), manifest)
    running.await_progress("generating, 50%")
    shutil.rmtree((local.home / "caches/data").rename(local.home / "deleted"))
    running.wait().failed(3, "the DataCache data was deleted")
    eventually(lambda: not local.workers())
