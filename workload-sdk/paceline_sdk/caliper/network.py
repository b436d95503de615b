"""Reading Caliper's network file in a worker: its references, its keys, and the connector that it names."""

import copy
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from paceline_sdk.caliper.workspace import Workspace, folder_with
from paceline_sdk.shared import caliper
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.templates import REFERENCE, Place, put_at, texts_in
from paceline_sdk.shared.values import Json
from paceline_sdk.user_code.masking import hide

_LARGEST_KEY_FILE = 64 * 1024
_KEY_MATERIAL = re.compile(r"[-\w+/=]{32,}")


@dataclass(frozen=True)
class Network:
    """A network file that the connector is ready to read."""

    connector: Json
    """The source of its connector."""
    secrets: dict[str, str]
    """Its keys and passwords, each by a name that is the same in every worker."""


def use_network(workspace: Workspace) -> Network:
    """Give Caliper the network file with its references replaced, and mask its keys from now on."""
    assignment = workspace.assignment
    name = assignment["caliper"]["networkConfig"]
    root = folder_with(assignment, name)
    written = _read(workspace, name, root / name)
    if not isinstance(written, dict):
        raise _invalid(name, (), "is not a mapping")
    document, secrets = copy.deepcopy(written), dict[str, str]()
    if places := [place for place, text in texts_in(document) if text == caliper.FROM_SECRET]:
        _take_from_secret(workspace, name, document, places)
    for place, text in list(texts_in(document)):
        if "$(" in text and not caliper.is_command(place):
            put_at(document, place, _replaced(text, assignment["systems"], secrets, name, place))
    for place, text in caliper.secrets_in(document):
        found = _keys_in(text, root, is_path=caliper.names_a_file(place))
        secrets |= {json.dumps([*place, number]): key for number, key in enumerate(found)}
    for secret in secrets.values():
        hide(secret)
    if document != written:
        # JSON is YAML too, and Ethereum's connector goes by the name's ending.
        (replaced := workspace.scratch / f"network{Path(name).suffix}").write_text(
            json.dumps(document), "ascii"
        )
        workspace.node.ask("useNetwork", {"path": str(replaced)})
    connector = (document.get("caliper") or {}).get("blockchain")
    if not isinstance(connector, str):
        raise _invalid(name, ("caliper", "blockchain"), "must name the connector")
    return Network(workspace.source(connector), secrets)


def _read(workspace: Workspace, name: str, path: Path) -> Any:
    """Node parses it, since the SDK has no YAML parser, and Caliper's own is the one that counts."""
    if not path.is_file():
        raise TaskError(WorkerReason.INVALID_MODULE, f"there is no network file {name} among the run's files")
    return json.loads(workspace.node.ask("readNetwork", {"name": name, "path": str(path)}))


def _take_from_secret(workspace: Workspace, name: str, document: Json, places: list[Place]) -> None:
    home = Path(os.environ["PACELINE_WORKDIR"]).parent
    if not (path := home / caliper.SECRET_FOLDER / caliper.SECRET_NETWORK / name).is_file():
        problem = "was left out for a cluster's Secret: run the manifest that this one was rendered from"
        raise _invalid(name, places[0], problem)
    whole = _read(workspace, "in the Secret", path)
    for place in places:
        try:
            put_at(document, place, reduce(getitem, place, whole))
        except (LookupError, TypeError):
            secret = "is not in the Secret's copy of this file: delete the Secret and create it again"
            raise _invalid(name, place, secret) from None


def _part(whole: Any, name: str) -> Any:
    if isinstance(whole, list):
        return whole[int(name)]
    return [whole] if name == "members" and "host" in whole and name not in whole else whole[name]


def _replaced(text: str, systems: Json, secrets: dict[str, str], file: str, place: Place) -> object:
    """A reference that is the whole text keeps its value's type. No value is searched for references."""

    def value_of(match: re.Match[str]) -> object:
        if not match[2]:
            return "$(" if match[1] is None else match[0]
        if match[1] == "env":
            if (value := os.environ.get(match[2][1:])) is None:
                advice = "give it in workers.pod.env, or for a local run, export it"
                raise _invalid(file, place, f"uses {match[0]}, but {match[2][1:]} is not set: {advice}")
            return secrets.setdefault(match[0], value)
        try:
            return reduce(_part, (match[1] + match[2]).split("."), {"systems": systems})
        except (LookupError, TypeError, ValueError):
            known = ", ".join(systems) or "none"
            raise _invalid(file, place, f"uses {match[0]}, which has no value (systems: {known})") from None

    whole = REFERENCE.fullmatch(text)
    return value_of(whole) if whole else REFERENCE.sub(lambda match: str(value_of(match)), text)


def _keys_in(text: str, root: Path, *, is_path: bool) -> Iterator[str]:
    """A secret text, or what is secret in the file or the folder that it names, in pieces that a log may
    quote by themselves."""
    # Unlike pathlib, os.path does not raise for a text that is too long to be a path.
    if not os.path.exists(path := root / text):  # noqa: PTH110
        if not is_path:
            yield text
            yield from (piece.removeprefix("0x") for piece in _KEY_MATERIAL.findall(text))
        return
    for file in sorted(path.glob("*")) if path.is_dir() else [path]:
        if file.is_file() and file.stat().st_size <= _LARGEST_KEY_FILE:
            content = file.read_text(errors="replace").replace("\\n", "\n").replace("\\r", "").strip()
            pieces = _KEY_MATERIAL.findall(content) or ([content] if content and file == path else [])
            yield from (piece.removeprefix("0x") for piece in pieces)


def _invalid(file: str, place: Place, problem: str) -> TaskError:
    where = f"{file}: {'.'.join(map(str, place))}" if place else file
    return TaskError(WorkerReason.INVALID_ARGUMENTS, f"the network file {where} {problem}")
