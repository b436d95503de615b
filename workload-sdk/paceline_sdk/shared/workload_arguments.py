"""What can be checked of a workload's arguments from the manifest alone."""

import re

from paceline_sdk.shared.templates import (
    OPERATION_INDEX,
    ArgumentError,
    Place,
    Reference,
    map_texts,
    parse_template,
    references_in,
    texts_in,
)
from paceline_sdk.shared.values import Json

PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY")
KEY_ADVICE = "Give key as $(env.NAME), or as the absolute path of a file, such as one from a mounted Secret"

_KEY_OUTSIDE = re.compile(r"(?:/|\$\((?:env|caches)\.)[^\n]*\n?")
_VARY_IN_REQUEST = ("url", "headers", "body", "form", "expect")


def built_in_workload(module: str) -> str | None:
    """The class that a `workload.module` names, such as `Journey`, if it is one of the HTTP workloads."""
    package, _, name = module.partition(":")
    if f"{package}.".startswith("paceline_sdk.http."):
        return name or ("Journey" if package.endswith(".journey") else "Request")
    return None


def ycsb_class(module: str) -> str | None:
    """The class that a `module` names, such as `WorkloadA`, if it is in the YCSB package. It may be empty."""
    package, _, name = module.partition(":")
    return name if package == "paceline_sdk.ycsb" else None


def check_written_arguments(module: str, written: Json) -> None:
    """Raise an `ArgumentError` for a reference that this workload cannot replace, or for a bad value."""
    workload, arguments = built_in_workload(module), map_texts(written, parse_template)
    for place, text in texts_in(arguments):
        for reference in references_in(text):
            if reference.varies and (problem := _why_unknown(reference, workload, place)):
                raise ArgumentError(f"{reference} {problem}", *place)
    if workload is not None:
        _refuse_private_keys(written)
    if workload == "Journey":
        from paceline_sdk.shared import journeys

        journeys.check_written_references(written)
        journeys.check_journey(arguments)
    if (name := ycsb_class(module)) is not None:
        from paceline_sdk.shared import ycsb_settings

        ycsb_settings.check_arguments(arguments, name)


def _refuse_private_keys(written: Json) -> None:
    """A spec is stored in the cluster and in each run's plan, and so is every file that is packed with it."""
    key, cert = written.get("key"), written.get("cert")
    if isinstance(key, str) and (PRIVATE_KEY.search(key) or not _KEY_OUTSIDE.fullmatch(key)):
        raise ArgumentError(f"a private key is never stored or packed with a spec. {KEY_ADVICE}", "key")
    if isinstance(cert, str) and PRIVATE_KEY.search(cert):
        raise ArgumentError(f"holds a private key, which is never stored in a spec. {KEY_ADVICE}", "cert")


def _why_unknown(reference: Reference, workload: str | None, place: Place) -> str | None:
    if reference.kind != "operation":
        problem = "is known only to paceline_sdk.http:Journey; to keep it as text, write $$("
        return None if workload == "Journey" else problem
    if reference.name != OPERATION_INDEX:
        return f"is not known here; did you mean {OPERATION_INDEX}?"
    if workload is None:
        return "is known only to Journey and Request: in your own workload, read operation.index in submit"
    if workload == "Request" and place[0] not in _VARY_IN_REQUEST:
        return "can be used only in url, headers, body, form and expect"
    return None
