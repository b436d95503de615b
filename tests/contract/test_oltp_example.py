"""examples/oltp, on a real PostgreSQL."""

import pytest

from tests.support.manifests import EXAMPLES
from tests.support.programs import require


@pytest.mark.slow_on_cluster
def test_orders_run_beside_scans_with_a_gauge_as_a_threshold_and_a_plan_as_an_artifact(backend):
    require(backend, "postgres", "initdb")
    mixed = "--set=rounds[mixed]"
    ended = backend.run(
        EXAMPLES / "oltp" / "benchmark.yaml",
        f"--set=workers.image={backend.image('paceline-postgres-example')}",
        f"--set=systems[db].image={backend.image('postgres')}",
        "--set=workerParameters.rows=20000",
        *(f"{mixed}.txDuration=4s", f"{mixed}.trim=1s", f"{mixed}.scenarios[reports].startAfter=1s"),
        f"{mixed}.scenarios[orders].rateControl.opts.tps=50",
        # The example's bounds on times would make this a timed test. The last of these must be missed.
        f'{mixed}.scenarios[orders].thresholds=["failed == 0"]',
        f'{mixed}.thresholds=["oldest_transaction.max < 10m", "oldest_transaction.max < 1ns"]',
    )
    round_ = ended.failed(1, "missed oldest_transaction.max < 1ns").json["rounds"][1]
    orders, reports, watch = round_["scenarios"]
    assert [each["passed"] for each in round_["thresholds"]] == [True, True, True, False]
    assert [each["name"] for each in orders["operations"]] == ["balance", "transfer"]
    assert (round_["workers"], round_["failed"], orders["targetRate"]) == (4, 0, 50)
    assert reports["ownMetrics"][0]["figures"]["total"] == 20_000 * (reports["succeeded"] - 1) > 0
    assert [each["name"] for each in watch["ownMetrics"]] == ["oldest_transaction"]

    assert backend.cli("artifacts", "oltp", "--out", "plans").code == 0
    (plan,) = (backend.folder / "plans").rglob("report-plan.txt")
    assert "Scan on accounts" in plan.read_text() and "Execution Time" in plan.read_text()
