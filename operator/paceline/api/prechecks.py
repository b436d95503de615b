"""Checks that the API server makes before the operator sees a spec.

They let `kubectl apply --dry-run=server` catch common mistakes. A precheck may accept more than the models
do, but never less. The models mark their fields with `text_matches` and `holds`, and `schema/crds.py` turns
the marks into the CRDs' validation.
"""

from paceline.api.base import Json

MARK = "x-precheck"
_RULES = "x-kubernetes-validations"
_FREE = {"x-kubernetes-preserve-unknown-fields": True, "nullable": True}
_MATRIX_REFERENCE = r"\$\(matrix\."


def text_matches(pattern: str, message: str | None = None) -> Json:
    """Mark a field whose value, if it is text, must match this RE2 pattern from start to end.

    Only a CEL rule can carry a message, and CEL cannot read a field that takes both numbers and text. For
    such a field, pass no message: the API server then shows the pattern.
    """
    return {MARK: {"pattern": f"^(?:{pattern})$", "message": message}}


def holds(*rules: tuple[str, str]) -> Json:
    """Mark an object with CEL rules, each given as a pair of the rule and its message."""
    return {MARK: {"rules": [{"rule": rule, "message": message} for rule, message in rules]}}


def without_messages() -> Json:
    """Mark a field below which texts are checked by plain patterns. With a message each needs a CEL rule,
    and in a list within the rounds those exceed the API server's budget."""
    return {MARK: {"plain": True}}


def is_set(field: str) -> str:
    """A CEL expression for whether a field is set. CEL's `has` does not compile for a field with no single
    type."""
    return f"'{field}' in dyn(self)"


def applied(schema: Json, *, enforce: bool = True, plain: bool = False) -> Json:
    """Turn a structural schema's marks into validation, or with `enforce=False` just remove them."""
    result = {key: value for key, value in schema.items() if key != MARK}
    mark = schema.get(MARK, {}) if enforce else {}
    plain = plain or "plain" in mark
    if "properties" in schema:
        result["properties"] = {
            name: applied(field, enforce=enforce, plain=plain) for name, field in schema["properties"].items()
        }
    for key in schema.keys() & {"items", "additionalProperties"}:
        result[key] = applied(schema[key], enforce=enforce, plain=plain)
    if "rules" in mark:
        result[_RULES] = [*schema.get(_RULES, ()), *mark["rules"]]
    elif mark.get("message") and not plain:
        result[_RULES] = [{"rule": f"self.matches(r'{mark['pattern']}')", "message": mark["message"]}]
    elif "pattern" in mark:
        result["pattern"] = mark["pattern"]
    return result


def in_a_template(schema: Json) -> Json:
    """The schema for a suite's template: only the patterns of a marked schema, or nothing if it has none.

    No part has a type, because a reference to the matrix may replace any part. Every part is nullable,
    because the API server would otherwise drop a null, which would change the stored spec and start a run.
    """
    if pattern := schema.get(MARK, {}).get("pattern"):
        return _FREE | {"pattern": f"{pattern}|{_MATRIX_REFERENCE}"}
    below: Json = {}
    if "items" in schema and (items := in_a_template(schema["items"])):
        below["items"] = items
    for name, field in schema.get("properties", {}).items():
        if inner := in_a_template(field):
            described = {"description": field["description"]} if "description" in field else {}
            below.setdefault("properties", {})[name] = described | inner
    return below and _FREE | below
