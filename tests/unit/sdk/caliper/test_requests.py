"""How a module's calls and its connector's requests become operations."""

import pytest

from paceline_sdk.shared.errors import TaskError
from tests.support.caliper_workspace import module
from tests.support.manifests import paced
from tests.support.node_packages import node_modules

LOAD = {"type": "fixed-load", "opts": {"transactionLoad": 5}}
PACINGS = pytest.mark.parametrize("pacing", [{}, {"rateControl": paced(2000)}], ids=["closed", "paced"])
COUNT_CALLS = {"initialize": "this.n = 0;", "cleanup": 'paceline.publish("calls", this.n);'}
OWN_EVENTS = """
const { StandIn } = require("./connector.js");
class Own extends StandIn {
  async sendRequests(request) {
    this.emit("txsSubmitted", 1);
    const status = await this._sendSingleRequest(request);
    this.emit("txsFinished", status);
  }
}
module.exports.ConnectorFactory = async (index) => new Own(index);
"""


def counts(figures):
    return figures.succeeded, figures.failed


def errors(figures):
    return {error.kind: error.count for error in figures.errors}


@pytest.mark.parametrize("core", ["core-0.6", "core-0.7"])
def test_a_module_gets_calipers_calls_in_calipers_order_and_the_shared_parameters_last(tasks, core):
    tasks.packages = node_modules(core)
    source = module(
        initialize="this.given = given; await this.send([{}, {fails: true}]); this.send({ms: 50});",
        cleanup="""const [index, total, round, values, adapter, context, ...rest] = this.given;
            paceline.publish("seen", [index, total, round, values, adapter.calls, context, rest]);""",
    )
    prepared = tasks.set_up(workers=3)
    measured = tasks.measure(
        source,
        index=1,
        total=2,
        txNumber=7,
        arguments={"a": 1},
        parameters={"n": 2**64 + 1},
        prepared=prepared,
    )
    prepared = {"index": 1, "setUp": ["init", "install"], "by": -1, "number": 3}
    calls = ["getContext", "releaseContext 1", "getContext"]
    context = {"round": 3, "prepared": prepared, "number": 1}
    assert measured["outputs"]["seen"] == [1, 2, 3, {"a": 1}, calls, context, [{"n": 2**64 + 1}]]
    assert [each["errors"] for each in measured["operations"]] == [[]]


def test_requests_during_initialization_do_not_count_even_if_they_end_in_the_round(tasks):
    source = module("await this.send({ms: 30});", initialize="this.send({ms: 100, fails: true});")
    assert counts(tasks.round(source, txNumber=10)) == (10, 0)


@PACINGS
def test_tx_number_counts_the_requests_of_batches(tasks, pacing):
    figures = tasks.round(
        module("this.n++; await this.send([{}, {}, {fails: true}]);", **COUNT_CALLS),
        txNumber=30,
        maxInFlight=1,
        **pacing,
    )
    assert (*counts(figures), figures.outputs) == (20, 10, [{"calls": 10}])


def test_a_rate_is_one_of_requests_and_not_of_calls(tasks):
    source = module("this.n++; await this.send(Array(10).fill({}));", **COUNT_CALLS)
    figures = tasks.round(source, txDuration=1, rateControl=paced(40), maxInFlight=1)
    assert figures.succeeded == 10 * figures.outputs[0]["calls"] <= 40


@pytest.mark.parametrize("control", [LOAD, paced(500)], ids=["load", "rate"])
def test_a_first_call_may_send_every_request_and_outlast_the_timeout_of_one(tasks, control):
    submit = "if (this.n++) return; for (let i = 0; i < 40; i++) await this.send({ms: 60});"
    figures = tasks.round(module(submit, **COUNT_CALLS), txNumber=40, rateControl=control, operationTimeout=2)
    assert counts(figures) == (40, 0)


@PACINGS
def test_a_call_that_sends_nothing_is_no_operation(tasks, pacing):
    figures = tasks.round(
        module("if (this.n++ % 3 === 2) await this.send({});", **COUNT_CALLS), txNumber=20, **pacing
    )
    assert (*counts(figures), figures.outputs) == (20, 0, [{"calls": 60}])


def test_a_module_that_never_sends_cannot_reach_a_tx_number(tasks):
    with pytest.raises(TaskError, match=r"submitTransaction of work.js \(work.js:5\) has sent no request"):
        tasks.measure(module("return 1;"), txNumber=1000, operationTimeout=0.2)


def test_a_module_that_has_run_out_of_work_adds_no_latency(tasks):
    source = module("if (this.n++ < 5) await this.send({});", **COUNT_CALLS)
    figures = tasks.measure(source, txDuration=1, rateControl=paced(20))
    assert (figures["unsent"], figures["scheduled"]["operations"]) == (None, 20)
    assert figures["outputs"]["calls"] < 40


@pytest.mark.parametrize("length", [{"txNumber": 10}, {"txDuration": 1}])
def test_requests_that_follow_their_calls_return_are_all_counted(tasks, length):
    submit = "CaliperUtils.sleep(300).then(() => { this.n++; this.send({}); });"
    figures = tasks.round(module(submit, **COUNT_CALLS), rateControl=paced(20), **length)
    assert 10 <= figures.succeeded == figures.outputs[0]["calls"] < 60


def test_a_fixed_load_counts_the_requests_of_batches(tasks):
    submit = """this.most = Math.max(this.most ?? 0, this.n += 5);
        await this.send(Array(5).fill({ms: 20})); this.n -= 5;"""
    source = module(submit, initialize="this.n = 0;", cleanup='paceline.publish("most", this.most);')
    control = {"type": "fixed-load", "opts": {"transactionLoad": 10, "startTps": 0.1}}
    assert 10 <= tasks.round(source, txNumber=200, rateControl=control).outputs[0]["most"] <= 20


def test_a_call_that_hangs_after_its_request_is_a_timeout(tasks):
    figures = tasks.round(
        module("await this.send({}); await new Promise(() => {});"), txNumber=3, operationTimeout=1
    )
    assert (*counts(figures), figures.timed_out) == (3, 3, 3)


def test_a_request_that_is_not_awaited_is_waited_for(tasks):
    assert counts(tasks.round(module("this.send({ms: 200});"), txNumber=6, rateControl=paced(1000))) == (6, 0)


def test_a_request_that_hangs_times_out_alone_and_names_the_connectors_line(tasks):
    figures = tasks.round(module("await this.send([{}, {hangs: true}, {}]);"), txNumber=3, operationTimeout=2)
    assert (*counts(figures), figures.timed_out) == (2, 1, 1)
    assert "_sendSingleRequest of the connector (connector.js:37) took longer" in figures.errors[0].message


def test_a_call_that_hangs_before_it_sends_is_a_timeout_too(tasks):
    source = module("if (!this.n++) await new Promise(() => {}); await this.send({});", **COUNT_CALLS)
    figures = tasks.round(source, txNumber=3, operationTimeout=2)
    assert counts(figures) == (2, 1)
    assert "submitTransaction of work.js (work.js:5) took longer" in figures.errors[0].message


def test_a_call_that_never_stops_sending_does_not_keep_a_timed_round_open(tasks):
    figures = tasks.round(module("for (;;) await this.send({ms: 5});"), txDuration=0.2, operationTimeout=2)
    assert figures.succeeded > 0


def test_latency_runs_from_the_due_time_and_service_time_from_the_request(tasks):
    figures = tasks.round(
        module("await this.send({ms: 100});"), txNumber=6, rateControl=paced(1000), maxInFlight=1
    )
    assert figures.latency.max > 0.55
    assert figures.latency.max > figures.service_time.max + 0.4


def test_a_request_that_follows_another_in_one_call_does_not_include_that_ones_time(tasks):
    submit = 'await this.send({ms: 300}); paceline.operation.name = "second"; await this.send({});'
    figures = tasks.round(module(submit), txNumber=2, rateControl=paced(1))
    first, second = figures.operations
    assert (second.name, second.latency.max + 0.29 < first.latency.max + second.service_time.max) == (
        "second",
        True,
    )


def test_a_connector_may_date_an_end_back(tasks):
    figures = tasks.round(module("await this.send({ms: 400, endedAt: Date.now() + 100});"), txNumber=1)
    assert figures.latency.max < 0.2


@pytest.mark.parametrize("connector", ["connector.js", "own.js"])
def test_each_failure_has_the_reason_that_was_given_or_logged_for_it(tasks, connector):
    submit = """const n = paceline.operation.index;
        await this.send({ms: 20 - n, ...[{logs: `nonce 0x${n}f too low`}, {says: "MVCC_READ_CONFLICT"},
            {fails: true}, {}][n % 4]});"""
    files = {"own_js": OWN_EVENTS, "network_yaml": f"caliper: {{blockchain: ./{connector}}}"}
    figures = tasks.round(module(submit), txNumber=12, rateControl=paced(5000), files=files)
    assert errors(figures) == {"nonce # too low": 3, "MVCC_READ_CONFLICT": 3, "TransactionFailed": 3}
    assert figures.succeeded == 3


def test_users_take_turns_of_whole_calls_and_keep_their_state(tasks):
    submit = """const { state } = paceline.operation.user; state.n = (state.n ?? 0) + 1;
        await this.send({ms: 1}); await this.send({});
        paceline.publish(`user${paceline.operation.user.index}`, state.n);"""
    figures = tasks.round(module(submit), txNumber=7, users=2)
    assert (figures.succeeded, figures.outputs) == (14, [{"user0": 4, "user1": 3}])


def test_own_metrics_leave_out_the_warm_up(tasks):
    submit = """await this.send({ms: 2}); const { metrics, operation } = paceline;
        metrics.counter("gas", {unit: "wei"}).add(2n); metrics.gauge("level").set(operation.index);
        metrics.distribution("size", {better: "lower"}).record(operation.index);"""
    figures = tasks.round(module(submit), txNumber=10, trim=4, rateControl=LOAD)
    found = {each.name: each for each in figures.own_metrics}
    assert (figures.succeeded, found["gas"].figures["total"], found["gas"].unit) == (6, 12, "wei")
    assert [(found[name].figures["min"], found[name].figures["max"]) for name in ("level", "size")] == [
        (4, 9),
        (4, 9),
    ]


def test_stop_ends_the_calls(tasks):
    submit = "await this.send({}); if (paceline.operation.index === 4) paceline.stop();"
    assert counts(tasks.round(module(submit), txDuration=600)) == (5, 0)


def test_a_javascript_rate_controller_decides_when_to_call_and_sees_calipers_statistics(tasks):
    controller = """
    module.exports.createRateController = (message, statistics, worker) => ({
      async applyRateControl() {
        while (statistics.getTotalSubmittedTx() > statistics.getTotalFinishedTx()) {
          await new Promise((resolve) => setTimeout(resolve, 1));
        }
      },
      async end() {
        const { opts } = message.getRateControlSpec();
        const counts = [message.getNumberOfTxs(), message.getWorkersNumber()];
        paceline.publish("controller", [opts, worker, ...counts, statistics.getTotalSuccessfulTx()]);
      },
    });"""
    submit = "this.most = Math.max(this.most ?? 0, ++this.n); await this.send({ms: 5}); this.n--;"
    measured = tasks.measure(
        module(submit, initialize="this.n = 0;", cleanup='paceline.publish("most", this.most);'),
        index=1,
        total=2,
        txNumber=13,
        rateControl={"type": "./one-by-one.js", "opts": {"a": 1}},
        files={"one-by-one_js": controller},
    )
    assert measured["outputs"] == {"controller": [{"a": 1}, 1, 6, 2, 6], "most": 1}


def test_a_workers_usage_includes_nodes(tasks):
    submit = """const start = process.cpuUsage(); while (process.cpuUsage(start).user < 5e5);
        await this.send({});"""
    assert tasks.measure(module(submit), txNumber=1)["usage"]["cpu"] > 0.45
