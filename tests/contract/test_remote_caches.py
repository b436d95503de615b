"""Remote caches as users see them: what one home or namespace has pushed, another pulls."""

import contextlib
import csv
import io
import json

import pytest

from tests.conftest import ENVIRONMENT, new_namespace
from tests.support import examples
from tests.support.backends import BackendUnderTest
from tests.support.caches import READ, recipe, request, warm
from tests.support.manifests import EXAMPLES, benchmark, round_
from tests.support.programs import require
from tests.support.redis_members import redis
from tests.support.waiting import eventually

RUN = benchmark(round_(), files={"work.py": READ}, caches=[request()])


@pytest.fixture
def elsewhere(tmp_path):
    """Makes a backend like the given one, with an empty home and a namespace of its own."""
    with contextlib.ExitStack() as stack:

        def make(backend, name="elsewhere"):
            kube = backend.kube and stack.enter_context(new_namespace(backend.kube.environment))
            other = BackendUnderTest(tmp_path / name, kube.environment if kube else ENVIRONMENT, kube)
            stack.callback(other.close)
            return other

        yield make


def remote(s3, backend, **fields):
    return {"url": s3.url, "push": True, "pod": s3.connect(backend), **fields}


def stored(s3, ending):
    (key,) = filter(lambda key: key.endswith(ending), s3.keys())
    return key


def outcome(result):
    (cache,) = result["caches"]
    return cache["source"], *(each["reason"] for each in cache["remoteWarnings"] or ())


def token(result):
    read = result["rounds"][0]["outputs"][0]["token"]
    assert result["caches"][0]["manifest"]["outputs"] == {"found": [], "token": read}
    return read


def test_a_new_home_pulls_what_another_pushed(local, elsewhere, tmp_path):
    shared = recipe(remote={"url": (tmp_path / "store").as_uri(), "push": True})
    first, other = local.run(shared, RUN).passed(), elsewhere(local)
    ended = other.run(shared, RUN)
    second = ended.passed()
    assert (outcome(first), outcome(second)) == (("generated",), ("remote",))
    assert second["caches"][0]["manifest"] == first["caches"][0]["manifest"]
    assert token(second) == token(first)
    assert "pulled data from the remote cache" in ended.err
    assert outcome(other.run(shared, RUN).passed()) == ("local",)


@pytest.mark.slow
def test_every_format_shows_the_source_and_the_stores_failure(local, tmp_path):
    (tmp_path / "file").touch()
    result = local.run(recipe(remote={"url": (tmp_path / "file").as_uri(), "push": True}), RUN).passed()
    assert "RemotePushFailed" in result["message"]
    names = ("table", "markdown", "html", "junit", "csv")
    reports = {name: local.cli("report", "bench", "-o", name).out for name in names}
    (row,) = csv.DictReader(io.StringIO(reports.pop("csv")))
    assert (row["cache.data.source"], "RemotePushFailed" in row["warnings"]) == ("generated", True)
    for name, text in reports.items():
        assert "generated" in text and "the entry was not pushed" in text, name


@pytest.mark.slow
@pytest.mark.cluster
def test_plain_files_that_a_laptop_made_are_pulled_on_the_cluster(s3, local, cluster):
    made = local.run(recipe(remote=remote(s3, local)), RUN).passed()
    pulled = cluster.run(recipe(remote=remote(s3, cluster, push=False)), RUN).passed()
    assert (outcome(pulled), token(pulled)) == (("remote",), token(made))
    assert pulled["caches"][0]["manifest"]["user"] == 65532


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_postgres_that_was_loaded_in_one_namespace_is_pulled_in_another(s3, backend, elsewhere):
    """PostgreSQL starts only on a folder of its own user, with the mode 0700 or 0750."""
    require(backend, "postgres", "pgbench")
    other = elsewhere(backend)
    loaded, pulled = (
        each.run(*examples.pgbench(each), f"--set=datacache:remote={json.dumps(remote(s3, each))}").passed()
        for each in (backend, other)
    )
    assert (outcome(loaded), outcome(pulled)) == (("generated",), ("remote",))
    assert pulled["rounds"][0]["metrics"]["tps"] > 0
    assert pulled["caches"][0]["manifest"] == loaded["caches"][0]["manifest"]
    match = json.loads(s3.read(stored(s3, "entry.json")))["match"]
    images = loaded["caches"][0]["manifest"]["images"]
    assert (
        match["system"] == images["system"] if backend.kube else match["system"].startswith("program:sha256:")
    )


@pytest.mark.slow
def test_each_member_of_a_system_pulls_its_own_volume(s3, backend, elsewhere):
    run = benchmark(round_(module="work:Ask", arguments={"filled": "GET filled"}), caches=[{"name": "kv"}])
    results = []
    for each in (backend, elsewhere(backend)):
        system = redis(each, "$(cache.path)", replicas=2)
        spec = {"system": system, "generator": {"module": "work:Fill"}, "remote": remote(s3, each)}
        results.append(each.run(recipe(name="kv", **spec), run).passed())
    assert list(map(outcome, results)) == [("generated",), ("remote",)]
    assert results[1]["rounds"][0]["outputs"][0]["filled"] == ["0", "1"]


@pytest.mark.slow
def test_a_damaged_entry_is_named_generated_on_a_clean_volume_and_repaired(s3, backend, local, elsewhere):
    laptop = elsewhere(local, "first")
    warm(laptop, recipe(remote=remote(s3, laptop)))
    s3.client.put(stored(s3, ".zst"), b"spoilt")
    ended = backend.run(recipe(remote=remote(s3, backend)), RUN)
    assert outcome(ended.passed()) == ("generated", "RemotePullFailed")
    assert "is damaged: 0-000000.zst does not match its digest" in ended.err
    laptop = elsewhere(local, "last")
    pulled = laptop.run(recipe(remote=remote(s3, laptop)), RUN).passed()
    assert (outcome(pulled), token(pulled)) == (("remote",), token(ended.json))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("down", "the store is down"),
        ("slow", "the store is too slow"),
        ("full", "the store is full"),
        ("refuse_credentials", "the store refused the credentials"),
    ],
)
def test_a_store_that_fails_changes_no_verdict_and_the_cause_is_named(s3, local, fault, cause):
    spec = recipe(remote=remote(s3, local))
    local.environment["PACELINE_STORE_TIMEOUT"] = "1" if fault == "slow" else ""
    getattr(s3.proxy, fault)()
    ended = local.run(spec, RUN)
    result = ended.passed()
    reasons = ("RemotePushFailed",) if fault == "full" else ("RemotePullFailed", "RemotePushFailed")
    assert (result["reason"], outcome(result)) == ("Passed", ("generated", *reasons))
    assert all(cause in each["message"] for each in result["caches"][0]["remoteWarnings"])
    assert cause in ended.err
    assert s3.server.secret not in ended.err + ended.out
    assert s3.keys() == []


@pytest.mark.slow
def test_the_example_pulls_in_a_second_home(local, elsewhere, tmp_path):
    arguments = EXAMPLES / "remote-cache", f"--set=datacache:remote.url={(tmp_path / 'store').as_uri()}"
    outcomes = [outcome(each.run(*arguments).passed()) for each in (local, elsewhere(local))]
    assert outcomes == [("generated",), ("remote",)]


@pytest.mark.slow
@pytest.mark.cluster
def test_the_digest_is_found_of_an_image_that_has_no_other_program(s3, cluster):
    system = {"image": "localhost/pause:1", "port": 1}
    cluster.kube.apply(recipe(system=system, remote=remote(s3, cluster), fill="Eager"))

    def ended_pull():
        entries = (cluster.kube.get("datacache", "data").get("status") or {}).get("entries", ())
        return next((each["remote"] for each in entries if "pull" in each.get("remote", ())), None)

    state = eventually(ended_pull, timeout=180)
    assert (state["pull"], state["image"][:7]) == ("Absent", "sha256:")
