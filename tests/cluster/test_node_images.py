"""What Paceline's image with Node holds, and the stand-in for Foundry's."""

import pytest

from tests.support.manifests import benchmark
from tests.support.node_packages import node_images

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

SCRIPT = """
require("@hyperledger/caliper-ethereum");
const names = ["@hyperledger/caliper-core", "@hyperledger/caliper-ethereum", "web3"];
console.log(...names.map((name) => require(name + "/package.json").version), "on", process.version);
"""


def output_of(cluster, image, *command):
    node_images(cluster)
    cluster.kube.apply(benchmark({"label": "show", "image": cluster.image(image), "command": command}))
    assert cluster.kube.finished("bench")["reason"] == "Passed"
    return "".join(text for each in cluster.kube.list("configmaps") for text in logs_in(each))


def logs_in(config_map):
    return [text for name, text in config_map.get("data", {}).items() if name.endswith(".log")]


def test_the_node_image_has_paceline_npm_and_calipers_ethereum_connector(cluster):
    line = 'paceline --version && npm --version && node -e "$0"'
    assert "0.6.0 0.6.0 1.3.0 on v22." in output_of(cluster, "paceline-node", "sh", "-c", line, SCRIPT)


def test_the_foundry_stand_in_has_anvil_and_a_shell(cluster):
    assert "1.7.1" in output_of(cluster, "foundry", "sh", "-c", "anvil --version")
