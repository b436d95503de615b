import json

from paceline.cli.manifests.loading import load
from tests.support.manifests import NOTHING, benchmark, round_


def test_a_threshold_that_nearly_names_a_monitor_gets_a_warning(tmp_path):
    written = round_(thresholds=["cpu.max < 1", "cpuu.last < 1", "lag.max < 1"])
    monitors = {"url": "http://localhost", "queries": [{"name": "cpu", "query": "up"}]}
    manifest = tmp_path / "bench.yaml"
    manifest.write_text(json.dumps(benchmark(written, monitors=monitors, files={"work.py": NOTHING})))
    (warning,) = load([str(manifest)], (), "any").warnings
    assert "thresholds[1]: 'cpuu' is not a monitor" in warning and warning.endswith("did you mean cpu?")
