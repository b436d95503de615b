"""A command does not pay for the descriptions of fields, which everything else still has."""

import subprocess
import sys

from paceline.api.spec.benchmark import BenchmarkSpec

PROGRAM = """
import contextlib
from paceline.cli import main
with contextlib.suppress(SystemExit):
    main(["list"])
from paceline.api.spec.benchmark import BenchmarkSpec
print(BenchmarkSpec.model_fields["rounds"].description)
"""


def test_the_cli_reads_no_docstring_of_a_field(local):
    environment = local.environment | {"PACELINE_HOME": str(local.home)}
    ran = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True)
    assert ran.stdout.splitlines()[-1] == "None", ran.stderr
    assert BenchmarkSpec.model_fields["rounds"].description
