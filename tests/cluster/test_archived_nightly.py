"""The nightly example archives to a real S3 server, and its runs are used after their namespace is gone."""

import pytest
import yaml

from tests.conftest import ENVIRONMENT
from tests.support.backends import BackendUnderTest
from tests.support.manifests import EXAMPLES, resource
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.slow]
COMMITS = ["3f2a91c", "b07e4d2"]


def test_a_laptop_with_an_empty_home_uses_the_nightly_runs_of_a_deleted_namespace(kube, s3, tmp_path):
    nightly = yaml.safe_load((EXAMPLES / "gitops" / "archive" / "nightly.yaml").read_text())
    nightly["spec"]["archive"]["url"] = s3.url
    # Only runId starts a run here, even at three in the morning.
    nightly["spec"]["schedule"] = "0 3 29 2 *"

    def archive_status():
        return kube.get("benchmarksuite", "nightly").get("status", {}).get("archive")

    kube.apply(s3.secret(kube), nightly)
    eventually(archive_status)
    for number, commit in enumerate(COMMITS, 1):
        kube.apply(nightly | {"spec": nightly["spec"] | {"runId": commit, "tags": {"commit": commit}}})
        eventually(lambda number=number: archive_status()["through"] == number, timeout=300)
        kube.run("wait", "--for=condition=Archived", "benchmarksuite/nightly", "--timeout=300s")
        assert kube.status("nightly", "benchmarksuite")["reason"] == "Passed"
    trend = kube.status("nightly", "benchmarksuite")["trend"]
    assert [point["tags"] for point in trend] == [{"commit": commit} for commit in COMMITS]
    kube.run("delete", "namespace", kube.namespace, "--timeout=300s")

    laptop = BackendUnderTest(tmp_path / "laptop", ENVIRONMENT | {"PACELINE_ARCHIVE": s3.url})
    s3.connect(laptop)
    runs = laptop.cli("list", "-o", "json").passed()
    assert [(run["name"], run["run"], run["tags"]["commit"]) for run in runs] == [
        ("nightly", number, commit) for number, commit in enumerate(COMMITS, 1)
    ]
    first, second = (f"@{run['id']}" for run in runs)
    assert laptop.cli("report", second, "-o", "json").passed()["trend"] == trend
    assert laptop.cli("report", first, "-o", "html", "--out", "report.html").code == 0
    assert COMMITS[0] in (laptop.folder / "report.html").read_text()

    step, later_step = (
        f"@{laptop.cli('list', run, '-o', 'json').passed()[1]['id']}" for run in (first, second)
    )
    compared = laptop.cli("compare", step, later_step)
    assert compared.code == 0, compared.err
    assert all(text in compared.out for text in ("compress", *COMMITS))
    earlier = laptop.cli("report", step, "-o", "json").passed()
    assert "compressing at level" in laptop.cli("logs", step).out
    assert laptop.cli("artifacts", step, "--out", "artifacts").code == 0
    assert (laptop.folder / "artifacts/compress/worker-0/size.txt").read_text().endswith(" bytes\n")

    spec = nightly["spec"]["template"]["spec"]
    spec["rounds"][0]["workload"]["arguments"] = earlier["plan"]["rounds"][0]["workload"]["arguments"]
    replayed = laptop.run(resource("Benchmark", "again", spec), "--replay", step).passed()
    assert (replayed["seed"], replayed["tags"]) == (earlier["seed"], {})
