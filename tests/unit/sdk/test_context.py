"""Shared parameters, outputs, partitions and caches, as users' code sees them."""

import copy
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from paceline_sdk import Cache, WorkloadContext
from paceline_sdk.context import Published
from paceline_sdk.shared.values import exact_json

CYCLE = []
CYCLE.append(CYCLE)


def context(parameters=None, published=None, **fields):
    assignment = {"index": 0, "total": 1, "round": {"index": 0}, **fields}
    return WorkloadContext(assignment, parameters or {}, published or Published(), lambda: None, None)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ({1: 2}, "p['k'] has the key 1"),
        ([0, (1,)], "p['k'][1] is of type tuple"),
        ({1}, "p['k'] is of type set"),
        (b"", "p['k'] is of type bytes"),
        (float("nan"), "p['k'] is nan"),
        ("\ud800", "p['k'] has a lone surrogate"),
        ({"\ud800": 1}, "a key of p['k'] has a lone surrogate"),
        (CYCLE, "p['k'][0] contains itself"),
        ([10**5000], "p['k'][0] has more than 4000 digits"),
        (json.loads("[" * 70 + "]" * 70), "nested more than 64 deep"),
        (["é" * 100] * 10, "p is more than 1 KiB of JSON, and its largest key is 'k'"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_a_value_that_would_not_survive_json_is_refused_by_its_path(value, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        exact_json({"fine": 1, "k": value}, "p", 1024)


def test_numbers_and_text_survive_exactly():
    value = {"n": [2**64 - 1, -(10**400), 0.1 + 0.2, 5e-324, -0.0, 1.0, True, None], "t": "\0 é 🙂"}
    assert repr(json.loads(exact_json(value, "p", 1024))) == repr(value)


def test_worker_parameters_are_deeply_read_only_yet_still_plain_json():
    plain = {"keys": [{"hot": 1}]}
    shared = context(plain).worker_parameters
    assert (shared, json.dumps(shared)) == (plain, json.dumps(plain))
    for change in (shared.clear, shared["keys"].sort, lambda: shared["keys"][0].update(hot=2)):
        with pytest.raises(TypeError, match="read-only"):
            change()
    own = copy.deepcopy(shared)
    own["keys"][0]["hot"] = 2
    assert (own, shared) == ({"keys": [{"hot": 2}]}, plain)


def test_publish_keeps_a_copy_replaces_by_key_and_has_a_limit_in_all():
    published, value = Published(), ["x" * 40_000]
    publish = context(published=published).publish
    publish("a", "y" * 40_000)
    publish("a", value)
    value.clear()
    with pytest.raises(ValueError, match="more than 64 KiB"):
        publish("b", "z" * 40_000)
    assert published.as_json() == {"a": ["x" * 40_000]}


@pytest.mark.parametrize(("n", "workers"), [(0, 3), (2, 5), (1000, 7)])
def test_partitions_cover_the_range_evenly(n, workers):
    parts = [context(index=index, total=workers).partition(n) for index in range(workers)]
    assert [number for part in parts for number in part] == list(range(n))
    assert max(map(len, parts)) - min(map(len, parts)) <= 1


def test_an_unknown_name_lists_the_known_ones():
    known = context(systems={"db": {"host": "h", "port": 1, "ports": {"admin": 2}}}, outputs={"load": [{}]})
    with pytest.raises(KeyError, match=r"no system is named 'pg' \(there are: db\)"):
        known.systems["pg"]
    with pytest.raises(KeyError, match="there are: admin"):
        known.systems["db"].ports["http"]
    with pytest.raises(KeyError, match="there are: load"):
        known.outputs["read"]
    with pytest.raises(KeyError, match="there are none"):
        known.caches["accounts"]


def test_workers_add_parameter_sets_together_and_equal_ones_are_kept_once(tmp_path):
    assigned = {"path": str(tmp_path / "data"), "manifest": None, "shared": True, "dirty": True}
    assert Cache("db", assigned).parameter_sets == []
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Cache("db", assigned).add({"rows": n % 4}), range(12)))
    assert sorted(item["rows"] for item in Cache("db", assigned).parameter_sets) == [0, 1, 2, 3]
    assert len(list((tmp_path / "parameter-sets").iterdir())) == 4


def test_parameter_sets_are_oldest_first_however_quickly_they_are_added(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # as quick as on a volume in memory
    cache = Cache("db", {"path": str(tmp_path / "data"), "shared": True})
    for rows in range(50):
        cache.add({"rows": rows})
    assert [item["rows"] for item in cache.parameter_sets] == list(range(50))


def test_parameter_sets_are_equal_by_value_and_not_by_spelling(tmp_path):
    cache = Cache("db", {"path": str(tmp_path / "data"), "shared": True})
    for parameters in ({"rows": 1_000_000, "skew": [1]}, {"skew": [1.0], "rows": 1e6}, {"skew": 1.5}):
        cache.add(parameters)
    assert cache.parameter_sets == [{"rows": 1_000_000, "skew": [1]}, {"skew": 1.5}]


def test_a_cache_tells_how_its_entry_was_made(tmp_path):
    manifest = {"key": "abc", "parameters": {"rows": 5}, "outputs": {"last": 4}, "seconds": 2}
    caches = {"keyed": {"path": None, "manifest": manifest}, "kept": {"shared": True, "dirty": True}}
    keyed, kept = context(caches=caches).caches.values()
    assert (keyed.key, keyed.parameters, keyed.outputs) == ("abc", {"rows": 5}, {"last": 4})
    assert (keyed.manifest, keyed.path, keyed.shared, keyed.dirty) == (manifest, None, False, False)
    assert (kept.key, kept.parameters, kept.outputs, kept.shared, kept.dirty) == (None, {}, {}, True, True)


def test_a_keyed_cache_takes_no_parameter_sets(tmp_path):
    with pytest.raises(TypeError, match="mode: Shared"):
        Cache("db", {"path": str(tmp_path), "manifest": {}}).add({})


def test_importing_the_sdk_or_the_histogram_loads_no_event_loop():
    code = (
        "import sys, paceline_sdk.shared.histogram; "
        "print({'asyncio', 'uvloop', 'inspect'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
