"""Members, events and restarts, with a real Redis. On a cluster every namespace enforces `restricted`."""

import pytest

from tests.support.manifests import benchmark, data_cache, paced, round_
from tests.support.redis_members import cli, paused_servers, redis
from tests.support.waiting import eventually


def ask(label, restart=None, **commands):
    return round_(label, "work:Ask", commands, **({"restart": restart} if restart else {}))


def faulty(seconds, *events, **fields):
    return round_("faulty", "work:Ping", txDuration=seconds, rateControl=paced(100), events=events, **fields)


def outputs(result):
    return {each["label"]: each["outputs"][0] for each in result["rounds"] if each.get("outputs")}


@pytest.mark.slow_on_cluster
def test_members_come_back_from_each_kind_of_event_with_their_address_and_data(backend):
    kv = redis(backend, name="kv", replicas=3)
    backend.write("leader.sh", "#!/bin/sh\necho 2\necho found it >&2\n")
    (backend.folder / "leader.sh").chmod(0o755)
    mark = {"command": [*cli("systems.kv.members.0"), "SET", "note", "by-event"], "image": kv["image"]}
    events = (
        {"at": 0.3, "action": "kill", "system": "kv", "member": 1, "duration": 0.5},
        {
            "at": 0.3,
            "action": "stop",
            "system": "kv",
            "member": {"command": ["./leader.sh"]},
            "duration": 0.5,
        },
        {"at": 0.3, "action": "pause", "system": "kv", "duration": 0.5},
        {"at": 1, **mark},
    )
    ended = backend.run(
        benchmark(
            ask("write", set="SET note kept"),
            round_("before", "work:Starts"),
            faulty(8 if backend.kube else 3, *events),
            round_("after", "work:Starts"),
            ask("read", note="GET note"),
            systems=[kv],
        )
    )
    said, happened = outputs(ended.passed()), ended.json["rounds"][2]["events"]
    assert said["read"] == {"addresses": said["write"]["addresses"], "note": ["by-event", "kept", "kept"]}
    assert len({tuple(each) for each in said["read"]["addresses"]}) == 3
    assert [old == new for old, new in zip(*(said[x]["ids"] for x in ("before", "after")), strict=True)] == [
        True, False, False,
    ]  # fmt: skip
    assert [(each["action"], each.get("member")) for each in happened] == [
        ("kill", 1), ("stop", 2), ("pause", 0), ("command", None),
    ]  # fmt: skip
    assert all(each["planned"] <= each["at"] <= each["until"] for each in happened)
    assert all(each["until"] - each["at"] >= 0.499 for each in happened[:3])
    logs = backend.cli("logs", "bench").out
    assert logs.count("member 1 of 3") == 2 and "system kv, member 1" in logs
    assert "paceline: sent SIGKILL" in logs and 'events[1] of round "faulty"' in logs
    eventually(lambda: not backend.workers())


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 4])
def test_a_pause_comes_on_time_and_gives_an_outage_of_its_length(backend, workers):
    pause = {"at": 2, "action": "pause", "system": "kv", "duration": 2}
    written = faulty(6, pause, requiredWorkers=workers, thresholds=["longestOutage < 1.5s"])
    ended = backend.run(benchmark(written, systems=[redis(backend, name="kv")]))
    [figures] = ended.failed(1, "missed longestOutage < 1.5s").json["rounds"]
    [event] = figures["events"]
    assert event["at"] == pytest.approx(2, abs=0.25)
    assert event["outage"] == figures["longestOutage"] == pytest.approx(2, abs=0.1)


@pytest.mark.slow_on_cluster
@pytest.mark.parametrize("how", ["cancelled", "deleted"])
def test_a_run_that_ends_during_a_pause_leaves_no_paused_process(backend, how):
    others, pause = paused_servers(), {"at": 0, "action": "pause", "system": "kv"}
    run = backend.start_run(benchmark(faulty(600, pause), systems=[redis(backend, name="kv")]))
    run.await_progress("kv/0 is paused")
    ours = paused_servers() - others
    assert ours
    if how == "cancelled":
        assert run.interrupt().json["rounds"][0]["events"][0]["at"] is not None
    elif backend.kube:
        backend.kube.run("delete", "benchmark", "bench")
    else:
        run.process.kill()
    eventually(lambda: not backend.workers() and not ours & paused_servers())


def test_a_system_with_events_but_no_command_is_refused_for_a_cluster(local):
    system = {"name": "kv", "image": "redis", "port": 6379}
    written = {"label": "only", "command": ["true"], "events": [{"at": 0, "action": "kill", "system": "kv"}]}
    local.cli("render", benchmark(written, systems=[system])).failed(2, "events[0].system", "needs a command")


def test_members_with_a_fixed_port_are_refused_for_a_local_run(local):
    system = {"name": "kv", "replicas": 2, "port": 6379, "command": ["sleep", "6379"]}
    ended = local.run(benchmark({"label": "only", "command": ["true"]}, systems=[system]))
    ended.failed(2, "systems[0].replicas", "must listen on $(system.port)")


@pytest.mark.slow_on_cluster
def test_a_death_that_no_event_explains_fails_the_run(backend):
    kv = redis(backend, name="kv", replicas=2)
    events = (
        {"at": 0, "action": "kill", "system": "kv", "member": 0},
        {"at": 0.2, "command": [*cli("systems.kv.members.1"), "SHUTDOWN"], "image": kv["image"]},
    )
    ended = backend.run(benchmark(faulty(600, *events), systems=[kv]))
    assert ended.failed(3, "system kv, member 1 exited with code 0").json["reason"] == "SystemFailed"


@pytest.mark.slow_on_cluster
def test_a_cached_systems_members_are_cloned_together_and_restart_with_other_parameters(backend):
    system = redis(backend, "$(cache.path)", "--maxmemory $(parameters.memory)", replicas=2)
    cache = data_cache(
        parameters={"memory": 50_000_000},
        nonIdentifying=["memory"],
        system=system,
        generator={"module": "work:Fill"},
    )
    restart = [{"system": "kv", "parameters": {"memory": 70_000_000}}]
    written = benchmark(
        ask("first", filled="GET filled", runs="INCR runs", memory="CONFIG GET maxmemory"),
        faulty(1, {"at": 0.2, "action": "kill", "system": "kv", "member": 1}),
        ask("second", restart, runs="INCR runs", memory="CONFIG GET maxmemory"),
        caches=[{"name": "kv", "dataCache": "data"}],
    )
    for hit in (False, True):
        said = outputs(result := backend.run(cache, written).passed())
        first, second = said["first"], said["second"]
        assert result["caches"][0]["hit"] is hit
        assert (first["filled"], first["runs"], second["runs"]) == (["0", "1"], [":1"] * 2, [":2"] * 2)
        assert (first["memory"], second["memory"]) == (["50000000"] * 2, ["70000000"] * 2)
        assert first["addresses"] == second["addresses"]
    assert backend.cli("cache", "prune", "--all").code == 0
    eventually(lambda: not backend.volumes())


def test_a_systems_volume_stays_until_the_system_has_ended(local):
    script = f'trap "sleep 0.3; ls $PWD/kept && touch {local.folder}/seen; exit" TERM; touch kept; '
    system = {"name": "kv", "port": 1, "storage": {}, "readiness": {"command": ["test", "-e", "kept"]}}
    system["command"] = ["bash", "-c", f"{script} sleep 600 & wait"]
    local.run(benchmark({"label": "only", "command": ["true"]}, systems=[system])).passed()
    assert (local.folder / "seen").exists() and not local.volumes()


@pytest.mark.slow_on_cluster
def test_a_restart_keeps_the_data_of_a_system_that_runs_as_another_user(backend):
    kv = redis(backend, name="kv", local={"user": "nobody"})
    rounds = (ask("first", runs="INCR runs"), ask("second", [{"system": "kv"}], runs="INCR runs"))
    kill = {"at": 0.2, "action": "kill", "system": "kv", "duration": 0.2}
    said = outputs(backend.run(benchmark(rounds[0], faulty(1, kill), rounds[1], systems=[kv])).passed())
    assert (said["first"]["runs"], said["second"]["runs"]) == ([":1"], [":2"])
    eventually(lambda: not backend.volumes())
