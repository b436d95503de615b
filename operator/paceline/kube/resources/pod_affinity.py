"""Which pods a task's pods must or should share a node with."""

from paceline.api.base import Json
from paceline.api.spec.pod import Pod
from paceline.kube.resources.metadata import BENCHMARK, MEMBER_OF, UPLOAD

_REQUIRED, _PREFERRED = (
    f"{kind}DuringSchedulingIgnoredDuringExecution" for kind in ("required", "preferred")
)


def affinity(pod: Pod, colocation: dict[str, str], labels: dict[str, str]) -> Json:
    """The user's own, and ours. A system's members spread over nodes where they can."""
    found = dict(pod.affinity or {})
    if colocation:
        _add(found, "podAffinity", _REQUIRED, [_on_node_of(*label) for label in colocation.items()])
    if system := labels.get(MEMBER_OF):
        term = {"weight": 100, "podAffinityTerm": _on_node_of(MEMBER_OF, system)}
        _add(found, "podAntiAffinity", _PREFERRED, [term])
    if UPLOAD in labels:
        # An upload avoids the nodes on which the namespace's runs measure.
        runs = {"matchExpressions": [{"key": BENCHMARK, "operator": "Exists"}]}
        avoided = {"labelSelector": runs, "topologyKey": "kubernetes.io/hostname"}
        _add(found, "podAntiAffinity", _PREFERRED, [{"weight": 100, "podAffinityTerm": avoided}])
    return found


def _on_node_of(label: str, value: str) -> Json:
    return {"labelSelector": {"matchLabels": {label: value}}, "topologyKey": "kubernetes.io/hostname"}


def _add(found: Json, kind: str, strength: str, terms: list[Json]) -> None:
    own = found.get(kind)
    own = own if isinstance(own, dict) else {}
    found[kind] = own | {strength: [*(own.get(strength) or ()), *terms]}
