import json

import pytest

from tests.support.manifests import NOTHING, benchmark, paced, round_, suite


@pytest.mark.slow_on_cluster
def test_a_run_takes_its_numbers_in_quotes(site):
    only = round_(txDuration="1", rateControl=paced("20"), requiredWorkers="1")
    result = site.run(benchmark(only, files={"work.py": NOTHING}, historyLimit="2")).passed()
    assert (result["plan"]["rounds"][0]["txDuration"], result["rounds"][0]["succeeded"]) == (1, 20)


@pytest.mark.cluster
def test_the_api_server_takes_a_number_in_quotes_and_still_refuses_what_is_none(kube, tmp_path):
    def accepted(manifest):
        (path := tmp_path / "manifest.json").write_text(json.dumps(manifest))
        return kube.run("apply", "--dry-run=server", "-f", str(path), check=False).returncode == 0

    counts = {5: True, "5": True, "1e+06": True, "five": False, 0: False, 1.5: False}
    assert {count: accepted(benchmark(round_(txNumber=count))) for count in counts} == counts
    bounds = {0.5: True, "-0.5": True, "low": False, -1e16: False}
    searches = {low: suite(round_(), search={"axis": "x", "min": low, "max": 9}) for low in bounds}
    assert {low: accepted(manifest) for low, manifest in searches.items()} == bounds
