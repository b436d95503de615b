import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from click.testing import CliRunner

from paceline.cli import main
from paceline.cli.manifests.yaml_reader import parse


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "my bénchmarks").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cli():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def attempt(cli):
    def run(content, *options):
        if not isinstance(content, Path):
            text = yaml.safe_dump(content, sort_keys=False) if isinstance(content, dict) else content
            content = Path("config.yaml")
            content.write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("import", "caliper", content, *options)

    return run


@pytest.fixture
def imported(attempt, cli):
    """What an import made, once `paceline validate` has passed it."""

    def run(content, *options):
        result = attempt(content, "-o", "json", *options)
        assert result.exit_code == 0, result.stderr
        report = json.loads(result.stdout)
        manifest = Path(report["files"][0]["path"])
        checked = cli("validate", manifest)
        assert (checked.exit_code, checked.stderr) == (0, "")
        spec = parse(manifest.read_text(encoding="utf-8")).documents[0].plain()["spec"]
        places = {
            kind: {note["place"] for note in report["notes"] if note["kind"] == kind}
            for kind in ("dropped", "changed")
        }
        return SimpleNamespace(report=report, manifest=manifest, spec=spec, rounds=spec["rounds"], **places)

    return run
