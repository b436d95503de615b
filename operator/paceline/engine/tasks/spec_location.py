"""Where in a manifest a task's settings are written, so that advice can name the field to change."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from paceline.api.spec.pod import Pod
from paceline.api.spec.round import Round
from paceline.engine.core.causes import TASK_FIELD, Cause

_OWN_IMAGE = "the chart's image.repository and image.tag"
_NODE_IMAGE = "the chart's nodeImage"
_NODE_ADVICE = (
    "JavaScript runs in Paceline's image with Node. Build it in Paceline's checkout with "
    "`docker build --target node`, and push it under the name that the pod asks for. "
    "Or set {image} to an image of your own with Python and Node"
)


@dataclass(frozen=True)
class SpecLocation:
    """The path in a manifest at which a task's `image` and `pod` are written."""

    path: str = "spec.workers"
    """The path of the object that has the `image` and the `pod`."""
    overrides: Mapping[str, str] = field(default_factory=dict)
    """For each field that comes from elsewhere, such as a round's `pod.resources`, the path that it comes
    from."""
    data_cache: str | None = None
    """The DataCache that the path is in, so that a run which waits for its fill can name it."""

    def fill(self, advice: str, *, chart_value: str | None = None) -> str:
        """Replace each `{pod.resources}`, `{image}` and the like with that field's whole path.

        `chart_value` replaces `{image}`, for a task whose image the chart sets.
        """

        def whole(match: re.Match[str]) -> str:
            if chart_value and match[1] == "image":
                return chart_value
            return f"{self.overrides.get(match[1], self.path)}.{match[1]}"

        filled, fields = TASK_FIELD.subn(whole, advice)
        return f"{filled} (in the DataCache {self.data_cache})" if fields and self.data_cache else filled


def explain(
    cause: Cause, location: SpecLocation, *, own_image: bool = False, needs_node: bool = False
) -> str:
    """A cause's message, followed by its advice with the fields' whole paths."""
    if own_image and needs_node and "{image}" in cause.advice:
        check = location.fill(cause.advice, chart_value=_NODE_IMAGE)
        return cause.with_advice(f"{check}. {location.fill(_NODE_ADVICE)}")
    return cause.with_advice(location.fill(cause.advice, chart_value=_OWN_IMAGE if own_image else None))


def overriding(path: str, pod: Pod) -> dict[str, str]:
    """The `overrides` for the fields that `pod`, which is written at `path`, sets."""
    return {f"pod.{name}": path for name in pod.dump()}


def location_of_round(round_: Round, index: int) -> SpecLocation:
    """A round's own `image` and the fields of its `pod` replace those of `workers`."""
    path = f"spec.rounds[{index}]"
    return SpecLocation(overrides=overriding(path, round_.pod) | ({"image": path} if round_.image else {}))
