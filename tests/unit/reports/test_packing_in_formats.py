"""Every format that shows a round's workers shows how they were packed."""

import io
import re

import pytest

from paceline.reports.formats import RESULT_FORMATS
from tests.unit.reports.sample_results import load, result

SHOWN = {
    "table": r"4 \(2 a pod\)",
    "markdown": r"4 \(2 a pod\)",
    "html": "4, 2 in a pod",
    "json": '"workersPerPod": ?2',
    "csv": r"(?s)workersPerPod.*,2,",
    "junit": 'name="workersPerPod" value="2"',
}


@pytest.mark.parametrize(("name", "pattern"), SHOWN.items())
@pytest.mark.parametrize("per_pod", [2, None])
def test_only_a_packed_round_shows_its_packing(name, pattern, per_pod):
    round_ = load(workers=4, seconds=2).model_copy(update={"workers_per_pod": per_pod})
    RESULT_FORMATS[name](result(round_), stream := io.StringIO())
    assert bool(re.search(pattern, stream.getvalue())) == bool(per_pod)
