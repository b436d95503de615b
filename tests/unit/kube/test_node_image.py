"""Which image a task with JavaScript gets, and what its run says if the nodes cannot pull that image."""

import pytest

from paceline.api.base import RELEASE
from paceline.engine.tasks.specs import TaskSpec
from paceline.kube.resources.pod_template import needs_sdk, pod_template
from paceline.kube.settings import Settings


def settings(image="paceline:1", **variables):
    required = {"PACELINE_IMAGE_PULL_POLICY": "Never", "PACELINE_COORDINATOR": "http://coordinator"}
    return Settings.from_environment({"PACELINE_IMAGE": image, **required, **variables})


@pytest.mark.parametrize("variables", [{}, {"PACELINE_NODE_IMAGE": ""}])
@pytest.mark.parametrize(
    ("image", "node_image"),
    [
        ("paceline:1", "paceline:1-node"),
        ("example.org:5000/team/paceline:1", "example.org:5000/team/paceline:1-node"),
        ("example.org:5000/paceline", f"example.org:5000/paceline:{RELEASE}-node"),
        ("example.org/paceline:1@sha256:12ab", "example.org/paceline:1-node"),
        ("example.org/paceline@sha256:12ab", f"example.org/paceline:{RELEASE}-node"),
    ],
)
def test_by_default_the_node_image_is_pacelines_own_with_a_suffix_to_its_tag(image, node_image, variables):
    assert settings(image, **variables).node_image == node_image


@pytest.mark.parametrize(
    ("fields", "image", "policy", "gets_sdk"),
    [
        ({}, "paceline:1", "Never", False),
        ({"needs_node": True}, "chosen@sha256:12ab", "Never", False),
        ({"needs_node": True, "image": "own"}, "own", None, True),
    ],
)
def test_only_a_task_with_javascript_and_no_image_gets_the_node_image(fields, image, policy, gets_sdk):
    task, chosen = (
        TaskSpec("task", "a round", 60, **fields),
        settings(PACELINE_NODE_IMAGE="chosen@sha256:12ab"),
    )
    (container,) = pod_template(task, chosen, {}, None)["spec"]["containers"]
    assert (container["image"], container.get("imagePullPolicy")) == (image, policy)
    assert needs_sdk(task, chosen) == gets_sdk
