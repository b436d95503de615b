"""The helper's container satisfies the same quota as its command's, and keeps the pod's QoS class."""

import pytest

from paceline.kube.resources.helper_resources import helper_resources

WHOLE = {"cpu": "500m", "memory": "256Mi"}


@pytest.mark.parametrize(
    ("command", "helper"),
    [
        ({}, {}),
        ({"requests": {"cpu": 4}}, {"requests": {"cpu": "50m"}}),
        ({"limits": {"nvidia.com/gpu": 1}}, {}),
        (
            {"limits": {"cpu": 4, "memory": "1Gi"}, "requests": {"cpu": "4000m"}},
            {"limits": WHOLE, "requests": WHOLE},
        ),
        (
            {"limits": {"memory": "2Gi"}, "requests": {"memory": "1Gi"}},
            {"limits": {"memory": "256Mi"}, "requests": {"memory": "64Mi"}},
        ),
    ],
)
def test_the_helper_sets_the_fields_that_the_command_sets(command, helper):
    assert helper_resources(command) == helper
