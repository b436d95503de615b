"""A wheel, an sdist and a git URL, as pip installs them."""

import email
import json
import shlex
import sys
import tarfile
import tomllib
import zipfile

import pytest

from paceline.api.base import RELEASE
from tests.packages.installations import ROOT, call

pytestmark = pytest.mark.slow

PACKAGES = ("operator/paceline", "workload-sdk/paceline_sdk")
WITH_NO_LIBRARIES = """\
import importlib, importlib.util, pkgutil, sys
sys.path.insert(0, sys.argv[1])
import paceline_sdk
from paceline_sdk import testing

assert not any(map(importlib.util.find_spec, ["uvloop", "httptools", "h2", "pydantic"]))
for module in pkgutil.walk_packages(paceline_sdk.__path__, "paceline_sdk."):
    if not (module.name.endswith(("__main__", ".llhttp")) or ".http2_" in module.name):
        importlib.import_module(module.name)
try:
    paceline_sdk.http.Client(http2=True)
except ValueError as error:
    assert "h2" in str(error), error
else:
    raise AssertionError("HTTP/2 was accepted without h2")

class Nothing(paceline_sdk.Workload):
    async def submit(self, operation): pass

print(testing.run_workload(Nothing, tx_number=7).succeeded)
"""


def sources(repository):
    return call("git", "ls-files", *PACKAGES, cwd=repository).stdout.split()


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_an_installation_starts_runs_and_reports_a_project(installed, source, tmp_path):
    installation = installed(source)
    where = call(installation.python, "-c", "import paceline; print(paceline.__file__)", cwd=tmp_path).stdout
    assert where.startswith(str(installation.python.parents[1]))

    installation.paceline(tmp_path, "init", "shop")
    shorter = [f"--set=rounds[steady].{each}" for each in ("txDuration=null", "txNumber=50", "trim=0")]
    shorter.append("--set=rounds[flat-out].txNumber=50")
    run = installation.paceline(tmp_path, "run", "shop/benchmark.yaml", "-o", "json", *shorter)
    result = json.loads(run.stdout)
    assert (result["phase"], result["rounds"][1]["succeeded"]) == ("Succeeded", 50)
    installation.paceline(tmp_path, "report", "shop")
    assert "flat-out" in (tmp_path / "shop-1.html").read_text()


def test_the_wheel_holds_both_packages_whole_and_its_licence(built, repository):
    with zipfile.ZipFile(built["wheel"]) as wheel:
        about = f"paceline-{RELEASE}.dist-info/"
        assert {name for name in wheel.namelist() if not name.startswith(about)} == {
            path.partition("/")[2] for path in sources(repository)
        }
        assert "Version 2.0, January 2004" in wheel.read(f"{about}licenses/LICENSE").decode()
        metadata = email.message_from_bytes(wheel.read(f"{about}METADATA"))
    assert (metadata["License-Expression"], metadata["Requires-Python"]) == ("Apache-2.0", ">=3.11")


def test_the_sdist_holds_what_builds_the_wheel_and_no_more(built, repository):
    with tarfile.open(built["sdist"]) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert names == {*sources(repository), "pyproject.toml", "README.md", "LICENSE", "PKG-INFO", ".gitignore"}


@pytest.mark.parametrize("command", ["list", "doctor"])
def test_without_the_extra_a_cluster_command_says_how_to_get_it(installed, command, tmp_path):
    said = installed("wheel").paceline(tmp_path, command, "--cluster", code=2).stderr
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "cluster extra" in said
    assert shlex.split(said.partition("run: pip install ")[2]) == project["optional-dependencies"]["cluster"]


def test_a_users_strict_mypy_sees_the_sdks_types(installed, tmp_path):
    installation = installed("wheel")
    installation.paceline(tmp_path, "init", ".")
    (tmp_path / "wrong.py").write_text(
        "from paceline_sdk import Operation\n\n"
        "def name(operation: Operation) -> str:\n"
        "    return operation.index\n"
    )
    mypy = sys.executable, "-m", "mypy", "--strict", "--python-executable", installation.python
    found, _ = call(*mypy, "workload.py", "wrong.py", cwd=tmp_path, code=1).stdout.splitlines()
    assert found.startswith('wrong.py:4: error: Incompatible return value type (got "int", expected "str")')


def test_the_sdk_imports_and_runs_with_only_the_standard_library(built, tmp_path):
    done = call(sys.executable, "-I", "-S", "-c", WITH_NO_LIBRARIES, built["wheel"], cwd=tmp_path)
    assert done.stdout == "7\n"
