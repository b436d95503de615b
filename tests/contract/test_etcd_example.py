"""examples/etcd, on three real members."""

import json
import subprocess

import pytest

from tests.support.manifests import EXAMPLES
from tests.support.programs import require

FAILOVER = "--set=rounds[failover]"
LOADED = 200


def etcd_image(backend):
    require(backend, "etcd", "etcdctl")
    if not backend.kube:
        return "unused"
    build = [EXAMPLES.parent / "hack" / "cluster", "etcd-image"]
    return subprocess.run(build, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def run_example(backend, image, *settings):
    return backend.run(
        EXAMPLES / "etcd" / "benchmark.yaml",
        f"--set=datacache:system.image={image}",
        f"--set=datacache:parameters.keys={LOADED}",
        # An event must come before the round's end, and on a cluster its command takes seconds to start.
        f"{FAILOVER}.txDuration={20 if backend.kube else 6}s",
        f"{FAILOVER}.rateControl.opts.tps=40",
        # The example's bound would make this a timed test.
        f'{FAILOVER}.thresholds=["longestOutage < 10m"]',
        *settings,
    )


def totals(round_):
    return {each["name"]: each["figures"]["total"] for each in round_["ownMetrics"]}


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_leader_is_killed_and_comes_back_with_every_acknowledged_write(backend):
    short = (f"{FAILOVER}.events[0].at=1s", f"{FAILOVER}.events[0].duration=2s")
    result = run_example(backend, etcd_image(backend), *short).passed()
    failover, check = result["rounds"]
    (event,) = failover["events"]
    assert (event["action"], event["system"], event.get("problem")) == ("kill", "kv", None)
    assert event["planned"] == 1 <= event["at"] < event["until"]
    assert 0 < event["outage"] <= failover["longestOutage"]
    logs = backend.cli("logs", "etcd").out.split("==> ")
    leaders = [
        each.split(", ")[1] for each in logs if each.startswith("cache kv") and "became leader" in each
    ]
    assert f"member {event['member']}" in leaders and len(leaders) > 1
    assert failover["succeeded"] > 0
    assert totals(check) == {"found": 3 * (LOADED + failover["succeeded"]), "missing": 0}

    assert backend.cli("report", "etcd", "-o", "html", "--out", "report.html").code == 0
    page = (backend.folder / "report.html").read_text()
    assert "Longest outage" in page and f"kill kv/{event['member']} at " in page and ">1. kill<" in page


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_each_run_gets_its_own_clone_of_one_load_and_a_lost_write_fails_the_check(backend):
    image = etcd_image(backend)
    delete = ["etcdctl", "--endpoints=$(systems.kv.host):$(systems.kv.port)", "del", "--prefix"]

    def run_deleting(prefix):
        events = json.dumps([{"at": "2s", "image": image, "command": [*delete, prefix]}])
        ended = run_example(backend, image, f"{FAILOVER}.events={events}")
        result = ended.failed(1, "missed missing.total == 0").json
        failover, check = result["rounds"]
        assert sum(totals(check).values()) == 3 * (LOADED + failover["succeeded"])
        return result["caches"][0]["hit"], totals(check)

    hit, keys = run_deleting("loaded/")
    assert (hit, keys["missing"]) == (False, 3 * LOADED)
    # The loaded keys, which the first run deleted from its clone, are there again.
    hit, keys = run_deleting("written/")
    assert hit and keys["found"] >= 3 * LOADED and keys["missing"] > 0
    assert backend.cache_status("etcd")["attempts"] == 1
