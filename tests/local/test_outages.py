"""Outages of a real server, through real workers of each executor and the CLI."""

import signal
import subprocess
import sys
import time

import pytest

from tests.support.caliper_workspace import FLAGS, module, write_workspace
from tests.support.manifests import benchmark, paced, round_, suite
from tests.support.node_packages import node_modules

pytestmark = pytest.mark.slow

SERVER = """
import asyncio

async def echo(reader, writer):
    while data := await reader.read(1):
        if data == b"!":
            print("under load", flush=True)
        writer.write(data)

async def main():
    server = await asyncio.start_server(echo, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()

asyncio.run(main())
"""
WORK = """
    import asyncio, socket, time
    from paceline_sdk import Workload

    class Threads(Workload):
        def submit(self, operation):
            with socket.create_connection(("127.0.0.1", self.arguments["port"])) as connection:
                connection.send(b"!" if operation.index == 60 else b".")
                assert connection.recv(1)

    class Async(Workload):
        async def submit(self, operation):
            reader, writer = await asyncio.open_connection("127.0.0.1", self.arguments["port"])
            try:
                writer.write(b"!" if operation.index == 60 else b".")
                assert await reader.read(1)
            finally:
                writer.close()

    class Sleeps(Workload):
        def submit(self, operation):
            time.sleep(self.arguments["seconds"] if operation.index == 3 else 0)
"""
CONNECTOR = """
const net = require("net");
const { TxStatus } = require("@hyperledger/caliper-core");
const { StandIn } = require("./connector.js");
class Echo extends StandIn {
  _sendSingleRequest({ port, text }) {
    const status = new TxStatus();
    return new Promise((resolve) => {
      const socket = net.connect(port, "127.0.0.1", () => socket.write(text));
      socket.once("data", () => { socket.end(); status.SetStatusSuccess(); resolve(status); });
    });
  }
}
module.exports.ConnectorFactory = async (index) => new Echo(index);
"""


class Server:
    def __init__(self, process):
        self.process, self.port = process, int(process.stdout.readline())

    def pause_under_load(self, seconds=None):
        """Return for how long it really stood still."""
        assert self.process.stdout.readline() == "under load\n"
        self.process.send_signal(signal.SIGSTOP)
        stopped = time.monotonic()
        if seconds:
            time.sleep(seconds)
            self.process.send_signal(signal.SIGCONT)
        return time.monotonic() - stopped


@pytest.fixture
def server():
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE, text=True) as process:
        yield Server(process)
        process.kill()


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("workload", ["Threads", "Async"])
def test_a_paused_server_gives_an_outage_of_the_pause(local, server, workload, workers):
    local.write("work.py", WORK)
    load = {"txDuration": 5, "rateControl": paced(100), "requiredWorkers": workers, "operationTimeout": 1.5}
    run = local.start_run(benchmark(round_("only", f"work:{workload}", {"port": server.port}, **load)))
    seconds = server.pause_under_load(2)
    [figures] = run.wait().passed()["rounds"]
    assert figures["timedOut"]
    assert figures["longestOutage"] == pytest.approx(seconds, abs=0.1)


@pytest.mark.parametrize("workers", [1, 3])
def test_a_paused_server_gives_a_javascript_workload_that_outage_too(local, server, workers):
    submit = (
        f'await this.send({{port: {server.port}, text: ++this.n == 30 && !this.workerIndex ? "!" : "."}});'
    )
    test = {"label": "only", "txDuration": 5, "rateControl": paced(100), "workload": {"module": "work.js"}}
    write_workspace(
        local.folder,
        node_modules("core-0.6"),
        work_js=module(submit, initialize="this.n = 0;"),
        echo_js=CONNECTOR,
        network_yaml="caliper:\n  blockchain: ./echo.js\n",
        config_yaml=str({"test": {"workers": {"number": workers}, "rounds": [test]}}),
    )
    run = local.start("run", *FLAGS, "-o", "json")
    seconds = server.pause_under_load(2)
    assert run.wait().passed()["rounds"][0]["longestOutage"] == pytest.approx(seconds, abs=0.1)


@pytest.mark.parametrize("workload", ["Threads", "Async"])
def test_a_server_that_hangs_aborts_the_round_before_any_operation_times_out(local, server, workload):
    local.write("work.py", WORK)
    load = {"txDuration": 600, "rateControl": paced(100), "requiredWorkers": 2, "abortAfter": 0}
    written = round_(
        "only", f"work:{workload}", {"port": server.port}, abortOn=["longestOutage > 2s"], **load
    )
    run = local.start_run(benchmark(written))
    server.pause_under_load()
    ended = run.wait()
    ended.failed(1, "since longestOutage > 2s")
    [figures] = ended.json["rounds"]
    assert figures["failed"] == 0
    assert figures["longestOutage"] > 2
    assert figures["timeline"][-1]["outage"] > 2


def test_a_suite_ranks_the_shortest_outage_first(local):
    local.write("work.py", WORK)
    written = round_("only", "work:Sleeps", {"seconds": "$(matrix.seconds)"}, txNumber=6)
    ranked = suite(written, matrix={"seconds": [1.5, 0.2]}, repetitions=1, rankBy={"metric": "longestOutage"})
    result = local.run(ranked).passed()
    assert [each["values"]["seconds"] for each in result["variants"]] == [0.2, 1.5]
    assert result["measure"]["unit"] == "s"
