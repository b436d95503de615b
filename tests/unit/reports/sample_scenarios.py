"""A result with scenarios, measured on a virtual clock."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from paceline.api.spec.benchmark import BenchmarkSpec
from tests.unit.reports.sample_results import result
from tests.unit.results.scenario_rounds import mixed, run_scenarios, scenario
from tests.unit.sdk.virtual_round import rate

MIXED = mixed(
    scenario("orders", requiredWorkers=2, rateControl=rate(100), thresholds=["p99 < 100ms"]),
    scenario("reports", users=3, rampUp=1, thinkTime=0.5, startAfter=8, trim=0, thresholds=["p50 < 100ms"]),
    txDuration=20,
    trim=2,
    abortOn=["errorRate > 20%"],
)


async def _order(_, operation):
    operation.name = "look" if operation.index % 4 else "buy"
    await asyncio.sleep(0.002 + operation.random.random() / 100)
    if operation.name == "buy":
        with operation.step("pay"):
            await asyncio.sleep(0.03)


@cache
def shop(scan=1):
    async def report(_, operation):
        await asyncio.sleep(scan)
        if operation.index == 5:
            operation.fail("Canceled")

    plan = BenchmarkSpec.model_validate({"rounds": [MIXED]}).dump()
    ending = {"phase": "Failed", "reason": "ThresholdFailed", "message": "a threshold was missed"}
    # Playwright keeps an event loop running on the tests' own thread.
    with ThreadPoolExecutor(1) as thread:
        measured = thread.submit(run_scenarios, MIXED, orders=_order, reports=report).result()
    return result(measured, plan=plan, **ending)
