"""The order in which a manifest's fields are sent.

The API server sorts the keys of every mapping in a spec. So the HTTP workloads sort them too, and a local run
sends the same bytes as a cluster. A list keeps its order on both.
"""

from typing import Any


def with_sorted_keys(value: Any) -> Any:
    """A copy of a JSON value with its mappings as the API server would return them."""
    if isinstance(value, dict):
        return {key: with_sorted_keys(value[key]) for key in sorted(value, key=str)}
    return [with_sorted_keys(item) for item in value] if isinstance(value, list) else value


def ordered_fields(fields: object) -> dict[str, Any]:
    """A form's or a query's fields, in the order in which to send them. A ValueError names no place."""
    groups = fields if isinstance(fields, list) else [fields]
    ordered: dict[str, Any] = {}
    for group in groups:
        if not isinstance(group, dict):
            raise ValueError(
                "must be a mapping of names to values, or to fix their order a list such as [{b: 1}, {a: 2}]"
            )
        if len(group) > 1 and groups is fields:
            raise ValueError("is a list, so each item must have one name, as in [{b: 1}, {a: 2}]")
        for name in sorted(group, key=str):
            if name in ordered:
                raise ValueError(f"has {name!r:.60} twice: to repeat a name, make its value a list")
            ordered[name] = group[name]
    return ordered
