"""Fixtures for both backends, the choice of tests, and the rule that CI skips nothing."""

import contextlib
import os
import secrets
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.parts import PARTS, part_of
from tests.support import conda_forge, seaweedfs
from tests.support.backends import BackendUnderTest
from tests.support.caches import recipe, warm
from tests.support.kube import Kube
from tests.support.programs import PATH
from tests.support.s3 import S3

# Many CI images set this. Each of the hundreds of CLIs that the tests start would compile Paceline anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Under nohup the CLIs would inherit an ignored SIGHUP, which some tests send. A handler is not inherited.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)

TESTS = Path(__file__).resolve().parent
CLUSTER = TESTS.parent / "hack" / "cluster"
# Many tests wait for a line that shows some load, which by default comes only after 5 s.
ENVIRONMENT = os.environ | {"PATH": PATH, "PACELINE_PROGRESS_INTERVAL": "100ms"}
BACKENDS = ["local", pytest.param("cluster", marks=pytest.mark.cluster)]


def pytest_addoption(parser):
    parser.addoption("--part", action="append", choices=PARTS, help="run only this part of `make test-all`")


def pytest_itemcollected(item):
    # Without the marker, a test would run in the stage during which the cluster is still starting.
    if "cluster_environment" in item.fixturenames:
        item.add_marker("cluster")
    if item.get_closest_marker("slow_on_cluster") and item.get_closest_marker("cluster"):
        item.add_marker("slow")


def pytest_collection_modifyitems(config, items):
    def part(item):
        folder = item.path.resolve().relative_to(TESTS).parts[0]
        return part_of(folder, {marker.name for marker in item.iter_markers()})

    if wanted := config.getoption("part"):
        config.hook.pytest_deselected(items=[item for item in items if part(item) not in wanted])
        items[:] = [item for item in items if part(item) in wanted]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    # Other projects' files, in ../shared, are in no checkout.
    excused = report.skipped and "../shared" in str(report.longrepr)
    if report.skipped and not excused and os.environ.get("PACELINE_TEST_NO_SKIPS") == "1":
        report.outcome, report.longrepr = (
            "failed",
            f"with PACELINE_TEST_NO_SKIPS no test may skip: {report.longrepr[2]}",
        )
    kube = item.funcargs["filled"].kube if "filled" in item.funcargs else item.funcargs.get("kube")
    if report.failed and call.when == "call" and kube:
        objects = kube.run("get", "paceline,jobs,pods,pvc,events", "-o", "wide", check=False).stdout
        report.sections.append(("the namespace", objects[-12_000:]))
    return report


@pytest.fixture(scope="session")
def cluster_environment():
    if subprocess.run([CLUSTER, "status"], capture_output=True).returncode:
        pytest.skip("the development cluster is not up: see docs/development-cluster.md")
    script = 'eval "$("$0" env)"; echo "$KUBECONFIG"; echo "$PATH"'
    config, path = subprocess.check_output(
        ["bash", "-c", script, CLUSTER], text=True, env=ENVIRONMENT
    ).splitlines()
    return ENVIRONMENT | {"KUBECONFIG": config, "PATH": path}


@contextlib.contextmanager
def new_namespace(environment):
    kube = Kube(f"test-{secrets.token_hex(4)}", environment)
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    kube.apply(
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": kube.namespace, "labels": labels}}
    )
    try:
        kube.run("wait", "--for=create", "serviceaccount/default", "--timeout=120s")
        yield kube
    finally:
        kube.run("delete", "namespace", kube.namespace, "--wait=false", "--ignore-not-found")


@pytest.fixture
def kube(cluster_environment, request):
    with new_namespace(cluster_environment) as kube:
        if request.node.get_closest_marker("test_storage") and not kube.get("storageclass", "test-snapshots"):
            pytest.skip("this cluster has no test storage, which kind cannot run")
        request.node.funcargs["kube"] = kube
        yield kube


@pytest.fixture
def local(tmp_path):
    backend = BackendUnderTest(tmp_path / "local", ENVIRONMENT)
    yield backend
    backend.close()


@pytest.fixture
def cluster(tmp_path, kube):
    backend = BackendUnderTest(tmp_path / "cluster", kube.environment, kube)
    yield backend
    backend.close()


@pytest.fixture(params=BACKENDS)
def backend(request):
    """Each backend in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module", params=BACKENDS)
def filled(request, tmp_path_factory):
    """Like `backend`, with `recipe()` filled. A file's tests share the entry, so none may change it."""
    with contextlib.ExitStack() as stack:
        kube = None
        if request.param == "cluster":
            kube = stack.enter_context(new_namespace(request.getfixturevalue("cluster_environment")))
        backend = BackendUnderTest(
            tmp_path_factory.mktemp("filled"), kube.environment if kube else ENVIRONMENT, kube
        )
        stack.callback(backend.close)
        warm(backend, recipe())
        yield backend


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    program = conda_forge.newest(seaweedfs.PACKAGE) / "bin" / "weed"
    with seaweedfs.seaweedfs(program, tmp_path_factory.mktemp("seaweedfs")) as server:
        yield server


@pytest.fixture
def s3(s3_server):
    """An empty prefix in a real S3 server, which all tests of a process share."""
    place = S3(s3_server)
    yield place
    place.proxy.close()
