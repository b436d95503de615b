"""Arguments, options and variables whose effect the longer tests do not show."""

import json
import sys
import time
from importlib.metadata import version
from pathlib import Path

import pytest
from click.testing import CliRunner

from paceline.cli import main
from paceline.cli.manifests.yaml_reader import parse
from paceline.local.home import Home
from tests.support.manifests import benchmark, data_cache, suite
from tests.unit.reports.sample_results import load, result

SAYING = {"label": "first", "requiredWorkers": 2, "command": ["echo", "first $(worker.index)"]}
AGAIN = {"label": "second", "command": ["echo", "second"]}
GENERATOR = {"command": ["sh", "-c", 'echo data >"$0/file"', "$(cache.path)"]}


def paceline(line, code=0):
    ended = CliRunner().invoke(main, line.split(" "), catch_exceptions=False)
    assert ended.exit_code == code, ended.output
    return ended


def printed(line):
    return json.loads(paceline(f"{line} -o json").stdout)


def write(name, *manifests):
    Path(name).write_text("\n---\n".join(map(json.dumps, manifests)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PACELINE_HOME", str(tmp_path / "home"))
    write("bench.yaml", benchmark(SAYING, AGAIN))
    write("caches.yaml", *(data_cache(name, generator=GENERATOR, parameters={"rows": 1}) for name in "ab"))


@pytest.fixture
def far_from_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "IST-5:30")
        time.tzset()
        yield
    time.tzset()


def entries(words=""):
    return [(each["cache"], each["parameters"]["rows"]) for each in printed(f"cache list {words}".strip())]


def test_the_version_and_the_help_are_printed():
    assert paceline("--version").stdout == f"paceline, version {version('paceline')}\n"
    assert paceline("cancel -h").stdout == paceline("cancel --help").stdout


@pytest.mark.parametrize("command", ["cancel", "logs", "report"])
def test_the_commands_that_take_a_run_call_it_alike(command):
    text = paceline(f"{command} --help").stdout
    assert text.splitlines()[0].endswith("[OPTIONS] RUN")
    assert "NAME/NUMBER" in text


@pytest.mark.parametrize(
    ("shell", "start"),
    [("bash", "complete -o"), ("zsh", "#compdef paceline"), ("fish", "complete --no-files")],
)
def test_each_shell_gets_its_own_script(shell, start):
    assert start in paceline(f"completion {shell}").stdout


@pytest.mark.parametrize(
    ("option", "files"),
    [
        ("", "benchmark.yaml workload.py"),
        (" --template http", "benchmark.yaml"),
        (" --template ycsb", "benchmark.yaml"),
        (" --template cache", "benchmark.yaml loader.py workload.py"),
    ],
)
def test_each_template_writes_its_own_files(option, files):
    paceline(f"init new{option}")
    assert sorted(path.name for path in Path("new").iterdir()) == files.split()


def test_validate_checks_the_files_as_set_leaves_them():
    assert paceline("validate bench.yaml").stdout == "Benchmark bench is valid\n"
    assert "spec.workers.number" in paceline("validate bench.yaml --set workers.number=0", 2).stderr


@pytest.mark.parametrize(
    ("prefix", "changed"),
    [("", ["bench"]), ("datacache:", ["a", "b"]), ("DataCache/b:", ["b"]), ("suite:", ["suite"])],
)
def test_set_changes_only_the_objects_that_it_names(prefix, changed):
    write("suite.yaml", suite(AGAIN))
    documents = parse(paceline(f"render . --set {prefix}metadata.labels.set=it").stdout).documents
    metadata = [document.plain()["metadata"] for document in documents]
    assert [each["name"] for each in metadata if "labels" in each] == changed


@pytest.mark.parametrize("command", ["run", "cache warm", "validate", "render"])
def test_an_empty_file_name_does_not_stand_for_the_current_folder(command):
    assert "a FILE is empty" in paceline(f"{command} ", 2).stderr


def test_a_run_takes_set_and_its_logs_and_its_listing_are_narrowed():
    assert "bench, run 1" in paceline("run bench.yaml").stdout
    assert printed("run bench.yaml --set metadata.name=other")["name"] == "other"
    assert [each["name"] for each in printed("list")] == ["bench", "other"]
    assert [each["name"] for each in printed("list other")] == ["other"]

    def said(options=""):
        return [line for line in paceline(f"logs bench{options}").stdout.splitlines() if line[:1].isalpha()]

    assert said() == ["first 0", "first 1", "second"]
    assert said(" --round first") == ["first 0", "first 1"]
    assert said(" --worker 0") == ["first 0", "second"]


def test_scheduled_takes_only_a_suite_with_a_schedule():
    assert "--scheduled takes one BenchmarkSuite" in paceline("run bench.yaml --scheduled", 2).stderr


def test_the_cache_commands_touch_only_the_entries_that_they_name():
    assert paceline("cache warm caches.yaml").stdout.split()[:2] == ["cache", "key"]
    old, new = printed("cache warm caches.yaml --set datacache/b:parameters.rows=2")
    assert (old["hit"], new["hit"]) == (True, False)
    assert entries() == [("a", 1), ("b", 1), ("b", 2)]
    assert entries("b") == [("b", 1), ("b", 2)]
    assert len(printed("cache show b")) == 2
    assert [each["key"] for each in printed(f"cache show b {new['key'][:8]}")] == [new["key"]]

    paceline("cache prune")
    paceline(f"cache evict b {new['key'][:8]}")
    assert entries() == [("a", 1), ("b", 1)]
    paceline("cache prune a --all")
    assert entries() == [("b", 1)]
    paceline("cache evict b --all")
    assert entries() == []


def test_runs_and_entries_are_listed_in_utc_wherever_the_user_is(far_from_utc):
    write("both.yaml", benchmark(AGAIN, caches=[{"name": "data"}]), data_cache(generator=GENERATOR))
    paceline("run both.yaml")
    for command, field in (("list", "startedAt"), ("cache list", "lastUsedAt")):
        assert f"{printed(command)[0][field][:19]}Z" in paceline(command).stdout


@pytest.mark.parametrize(
    ("format_", "ending", "start"),
    [("json", "json", "{"), ("html", "html", "<!doctype html>"), ("markdown", "md", "## ")],
)
def test_a_comparison_is_printed_in_its_format_or_written_to_its_file(format_, ending, start):
    Path("base.json").write_text(result(load()).text())
    text = paceline(f"compare base.json base.json -o {format_}").stdout_bytes
    assert text.startswith(start.encode())
    assert paceline(f"compare base.json base.json --out it.{ending}").stdout == ""
    assert Path(f"it.{ending}").read_bytes() == text


def test_the_doctor_is_given_the_storage_classes_that_are_named(monkeypatch):
    given = []

    async def examine_cluster(context, namespace, checkup):
        given.extend(checkup.classes)

    monkeypatch.setattr("paceline.kube.cli.doctor.checks.examine_cluster", examine_cluster)
    paceline("doctor --cluster --storage-class fast --storage-class slow")
    assert given == ["fast", "slow"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("doctor --storage-class fast", "--storage-class needs --cluster"),
        ("doctor --timeout soon", "--timeout: 'soon' is not a duration"),
        ("doctor --timeout 2h", "--timeout: must be from 1s to 1h"),
        ("cache prune --idle soon", "--idle: 'soon' is not a duration"),
        ("cache evict a", "give the keys to evict, or --all"),
        ("cache evict a 1f --all", "give the keys to evict, or --all"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(line, message):
    assert message in paceline(line, 2).stderr


def test_local_state_is_in_paceline_home_or_else_in_the_users_data_directory(monkeypatch, tmp_path):
    assert Home().path == tmp_path / "home"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PACELINE_HOME", "")
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    data = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    assert Home().path == tmp_path / data / "paceline"
