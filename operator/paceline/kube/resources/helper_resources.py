"""The resources of the helper's container, which unlike the gate's add to what its pod requests."""

from paceline.api.base import Json
from paceline.api.quantities import parse_quantity

# For each resource, the helper's request and its limit.
_AMOUNTS = {"cpu": ("50m", "500m"), "memory": ("64Mi", "256Mi"), "ephemeral-storage": ("16Mi", "16Mi")}


def helper_resources(command: Json) -> Json:
    """The helper sets the same fields as the command, since a quota may require them.

    Where the command's request equals its limit, so does the helper's, which keeps the pod Guaranteed.
    """
    requests, limits = command.get("requests") or {}, command.get("limits") or {}
    own: Json = {}
    for name, (request, limit) in _AMOUNTS.items():
        if name in limits:
            own.setdefault("limits", {})[name] = limit
            guaranteed = _same(requests.get(name, limits[name]), limits[name])
            own.setdefault("requests", {})[name] = limit if guaranteed else request
        elif name in requests:
            own.setdefault("requests", {})[name] = request
    return own


def _same(one: object, other: object) -> bool:
    try:
        return parse_quantity(one) == parse_quantity(other)
    except ValueError:  # the API server will refuse the pod, and say why
        return False
