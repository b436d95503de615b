"""A command does not pay for the descriptions of fields, which everything else still has."""

import json
import subprocess
import sys

from paceline.api.schema.crds import definitions
from paceline.api.spec.benchmark import BenchmarkSpec

PROGRAM = """
import contextlib
from paceline.cli import main
with contextlib.suppress(SystemExit):
    main(["list"])
from paceline.api.spec.benchmark import BenchmarkSpec
print(BenchmarkSpec.model_fields["rounds"].description)
"""
DEFINITIONS = """
import json
from paceline.api import descriptions
descriptions.skip()
from paceline.api.schema.crds import definitions
print(json.dumps(definitions()))
"""


def test_the_cli_reads_no_docstring_of_a_field(local):
    environment = local.environment | {"PACELINE_HOME": str(local.home)}
    ran = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True)
    assert ran.stdout.splitlines()[-1] == "None", ran.stderr
    assert BenchmarkSpec.model_fields["rounds"].description


def undescribed(text):
    def without(node):
        return {key: value for key, value in node.items() if key != "description" or isinstance(value, dict)}

    return json.loads(text, object_hook=without)


def test_the_crds_that_the_cli_builds_lack_only_their_descriptions():
    ran = subprocess.run([sys.executable, "-c", DEFINITIONS], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert undescribed(ran.stdout) == undescribed(json.dumps(definitions()))
