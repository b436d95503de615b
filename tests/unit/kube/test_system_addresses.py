"""`$(system.bind)` and `$(system.host)` in a system's pod, in both IP families."""

from dataclasses import replace

import pytest

from paceline.api.spec.system import System
from paceline.engine.tasks.members import system_task
from paceline.kube.resources.pod_template import pod_template
from paceline.kube.settings import Settings

SETTINGS = Settings("paceline", "Never", "http://coordinator")


def container(*, ipv6, **fields):
    system = System.model_validate({"image": "server", "port": 80, **fields})
    spec = system_task("task", "system db", system, {}, (), 60)
    return pod_template(spec, replace(SETTINGS, ipv6=ipv6), {}, None)["spec"]["containers"][0]


@pytest.mark.parametrize(
    ("text", "in_ipv4", "in_ipv6"),
    [
        ("$(system.bind)", "0.0.0.0", "::"),
        ("--bind=$(system.bind):$(system.port)", "--bind=0.0.0.0:80", "--bind=[::]:80"),
        ("tcp://$(system.bind)", "tcp://0.0.0.0", "tcp://[::]"),
        ("[$(system.bind)]:80", "[0.0.0.0]:80", "[::]:80"),
        ("$(system.bind) http://$(system.host):80/", "0.0.0.0 http://127.0.0.1:80/", ":: http://[::1]:80/"),
    ],
)
def test_bind_is_all_of_the_pods_addresses_wherever_it_stands(text, in_ipv4, in_ipv6):
    pod = {"env": [{"name": "ADDRESS", "value": text}]}
    for ipv6, expected in ((False, in_ipv4), (True, in_ipv6)):
        found = container(ipv6=ipv6, command=[text], args=[text], readiness={"command": [text]}, pod=pod)
        assert found["command"] == found["args"] == found["startupProbe"]["exec"]["command"] == [expected]
        assert {"name": "ADDRESS", "value": expected} in found["env"]


@pytest.mark.parametrize("ipv6", [False, True])
def test_host_stays_what_it_was_for_a_system_that_does_not_use_bind(ipv6):
    found = container(ipv6=ipv6, readiness={"command": ["ping", "$(system.host)"]})
    assert found["startupProbe"]["exec"]["command"] == ["ping", "127.0.0.1"]


@pytest.mark.parametrize(
    ("host", "ipv6"), [("10.96.0.1", False), ("fd00:10:96::1", True), ("api.example", False)]
)
def test_the_family_is_that_of_the_clusters_services(monkeypatch, host, ipv6):
    for name in ("IMAGE", "IMAGE_PULL_POLICY", "COORDINATOR"):
        monkeypatch.setenv(f"PACELINE_{name}", "given")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", host)
    assert Settings.from_environment().ipv6 == ipv6
