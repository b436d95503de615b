"""Small Caliper workspaces, with the real caliper-core and a stand-in for a connector."""

import textwrap
from pathlib import Path

CONNECTOR = Path(__file__).with_name("stand_in_connector.js")
NETWORK = "caliper:\n  blockchain: ./connector.js\n"
FLAGS = ("--caliper-benchconfig", "config.yaml", "--caliper-networkconfig", "network.yaml")
SUBMIT_LINE = 5


def module(submit="await this.send({});", initialize="", cleanup="", more="", top=""):
    """A workload module. `top` is on line 2, `submit` on line 5, `initialize` on 6 and `cleanup` on 7."""
    submit, initialize, cleanup = (" ".join(each.split()) for each in (submit, initialize, cleanup))
    return f"""\
const {{ CaliperUtils, ConfigUtil, WorkloadModuleBase }} = require("@hyperledger/caliper-core");
{top}
class Work extends WorkloadModuleBase {{
  send(request) {{ return this.sutAdapter.sendRequests(request); }}
  async submitTransaction() {{ {submit} }}
  async initializeWorkloadModule(...given) {{ await super.initializeWorkloadModule(...given); {initialize} }}
  async cleanupWorkloadModule() {{ {cleanup} }}
{textwrap.dedent(more)}
}}
module.exports.createWorkloadModule = () => new Work();
"""


def write_workspace(folder, packages=None, **files):
    """In a keyword, `__` stands for a slash and the last `_` for the dot. `packages` is a node_modules."""
    named = {
        ".".join(name.replace("__", "/").rsplit("_", 1)).rstrip("."): text for name, text in files.items()
    }
    defaults = {"connector.js": CONNECTOR.read_text(), "network.yaml": NETWORK, "work.js": module()}
    for name, text in (defaults | named).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    if packages and not (folder / "node_modules").exists():
        (folder / "node_modules").symlink_to(packages)
    return folder
