"""The built-in stores, on real databases."""

import itertools
import sys

import pytest

from paceline_sdk import System, ycsb
from paceline_sdk.shared.ycsb_settings import with_defaults
from paceline_sdk.testing import run_generator, run_workload
from paceline_sdk.ycsb.store import open_store

_numbers = itertools.count()


@pytest.fixture(params=["postgres", "redis", "sqlite"])
def database(request, tmp_path):
    """The properties, the address and the folder of an empty table."""
    properties = {"store": request.param, "table": f"My-table.{next(_numbers)}"}
    if request.param == "sqlite":
        return properties, None, tmp_path
    address = request.getfixturevalue(f"{request.param}_server")
    if request.param == "redis":
        with pytest.importorskip("redis").Redis(*address) as client:
            client.flushall()
    return properties, address, None


def opened(database, **more):
    properties, address, path = database
    return open_store(with_defaults(properties | more), ["a", "b"], address and System(*address, {}), path)


def test_the_five_methods_mean_the_same_in_every_store(database):
    store, odd = opened(database), "'\"\\ %s ? \t é"
    store.load((key, {"a": key, "b": odd}) for key in ("user9", "user10", "user2"))
    store.insert("user3", {"a": "new", "b": ""})
    assert store.read("user10", None) == {"a": "user10", "b": odd}
    assert store.read("user3", ["b"]) == {"b": ""}
    assert store.update("user2", {"b": "changed"}) is True
    assert store.scan("user2", 2, None) == [{"a": "user2", "b": "changed"}, {"a": "new", "b": ""}]
    assert store.delete("user3") is True
    assert store.scan("user1", 9, ["a"]) == [{"a": key} for key in ("user10", "user2", "user9")]
    assert (store.update("user3", {"a": "x"}), store.delete("user3")) == (False, False)
    assert (store.read("user3", None), store.read("user3", ["a"])) == (None, None)
    assert store.scan("v", 5, None) == []
    store.close()


def test_all_six_workloads_run_one_after_another_on_one_load(database):
    properties, address, path = database
    parameters = properties | {"recordcount": 50, "dataintegrity": True, "fieldlength": 40}
    load = run_generator(ycsb.Load, path, parameters, workers=3 if address else 1, system=address)
    around = {
        "caches": {"db": {"path": path, "manifest": {"outputs": load.outputs[0]}}},
        "systems": {"db": address} if address else {},
        "outputs": {},
    }
    inserted = 0
    for letter in "ABCDEFD":
        result = run_workload(
            f"paceline_sdk.ycsb:Workload{letter}", tx_number=80, workers=2, users=3, **around
        )
        assert (result.succeeded, result.failed) == (80, 0)
        around["outputs"][f"round-{len(around['outputs'])}"] = result.outputs
        inserted += result.operations["insert"].succeeded if "insert" in result.operations else 0
    store = open_store(with_defaults(parameters), ["field0"], address and System(*address, {}), path)
    assert len(store.scan("user", 1000, None)) == 50 + inserted > 50
    store.close()


def test_a_url_reaches_a_database_that_the_run_did_not_start(database):
    properties, address, path = database
    store = opened(database)
    store.load([("user1", {"a": "1", "b": "2"})])
    store.close()
    host, port = address or (None, None)
    forms = {
        "postgres": [
            {"url": f"postgresql://postgres@{host}:{port}"},
            {"db.url": f"jdbc:postgresql://{host}:{port}/postgres", "db.user": "postgres"},
        ],
        "redis": [{"url": f"redis://{host}:{port}"}, {"redis.host": host, "redis.port": port}],
        "sqlite": [{"url": f"{path}/ycsb.sqlite"}, {"db.url": f"jdbc:sqlite:{path}/ycsb.sqlite"}],
    }
    for form in forms[properties["store"]]:
        store = opened((properties, None, None), **form)
        assert store.read("user1", ["b"]) == {"b": "2"}
        store.close()
    with pytest.raises(ValueError, match=r"arguments\.url: is needed"):
        opened((properties, None, None))


def test_postgres_fails_the_operation_that_loses_its_connection_and_connects_again(postgres_server):
    import psycopg

    database = {"store": "postgres", "table": "lost"}, postgres_server, None
    store = opened(database)
    store.load([("user1", {"a": "1", "b": "2"})])
    with pytest.raises(psycopg.OperationalError):
        store.execute("select pg_terminate_backend(pg_backend_pid())", ())
    assert store.read("user1", ["a"]) == {"a": "1"}
    store.close()


def test_redis_fails_the_operation_that_loses_its_connection_and_connects_again(redis_server):
    import redis

    store = opened(({"store": "redis"}, redis_server, None))
    store.insert("user1", {"a": "1"})
    with redis.Redis(*redis_server) as client:
        client.client_kill_filter(_type="normal", skipme=True)
    with pytest.raises(redis.ConnectionError):
        store.read("user1", None)
    assert store.read("user1", ["a"]) == {"a": "1"}
    store.close()


def test_a_missing_client_library_is_named_with_its_requirement(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ValueError, match=r'needs psycopg.*add "psycopg\[binary\]" to requirements'):
        run_workload(ycsb.WorkloadA, {"store": "postgres", "recordcount": 1})
