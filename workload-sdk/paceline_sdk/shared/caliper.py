"""The rules for Caliper's projects that the CLI, the operator and the worker all apply."""

import re
from collections.abc import Iterator
from pathlib import Path

from paceline_sdk.shared.templates import Place
from paceline_sdk.shared.workload_arguments import PRIVATE_KEY

CORE = "@hyperledger/caliper-core"
CONNECTORS = {"ethereum": "@hyperledger/caliper-ethereum", "fabric": "@hyperledger/caliper-fabric"}
OLDEST_NODE = 20
NODE_ADVICE = f"install Node {OLDEST_NODE} or later"
WHAT_COUNTS = "as in Caliper, only what goes through sutAdapter.sendRequests is counted"

WHOLE_ARGUMENTS = "(arguments)"
"""The only key of a workload's arguments, if the module is to get its value and not a mapping."""
WORKER_ARGUMENTS_BYTES = 512 * 1024

SECRET_FOLDER = "secret"
"""Where the user's Secret is mounted, below a worker's home."""
SECRET_NETWORK = "network"
"""The folder there that has the network file as the user wrote it."""
FROM_SECRET = "$(secret.value)"
"""Stands in a packed network file for the value that the Secret's copy has in the same place."""

_SECRETS_NAME = re.compile(
    r"((private|secret|api|access)[-_]?key|key[-_]?(file|path|store)|seed|mnemonic|password|passwd|passphrase"
    r"|secret|wallet)s?$|private[-_]?key",
    re.IGNORECASE,
)
_NUMERIC_SECRETS_NAME = re.compile(r"(private[-_]?key|password|passwd|passphrase|secret)s?$", re.IGNORECASE)
# These words also name harmless things, such as a partition key, but those have short values.
_VAGUE_NAME, _LONG = re.compile(r"((?<!public)(?<!pub)key|token)s?$", re.IGNORECASE), 16
HEX_KEY = re.compile(r"(?<![0-9a-zA-Z])(0x)?[0-9a-fA-F]{64}(?![0-9a-zA-Z])")
"""An Ethereum key looks like a hash, so only its name can show that it is none."""
_HASHES_NAME = re.compile(r"hash|keccak|sha|topic|root|signature|code|salt|public|id$", re.IGNORECASE)
_URL_WITH_PASSWORD = re.compile(r"\w+://[^/?#@:]*:[^/?#]+@")
_EXACT_VERSION = re.compile(r"\d+\.\d+\.\d+([-+][-+.\w]+)?")


def is_javascript(module: object) -> bool:
    """Whether a Benchmark with `caliper` takes this module or rate controller for JavaScript."""
    return isinstance(module, str) and ("/" in module or module.endswith((".js", ".cjs", ".mjs")))


def is_path(module: str) -> bool:
    """Caliper's rule for a module or a connector: any other name is a package's."""
    return module.startswith(("./", "../", "/")) or module.endswith((".js", ".cjs", ".mjs"))


def split_package(package: str) -> tuple[str, str | None]:
    """The name in `name@version`, and the version if it is an exact one."""
    name, _, version = package[1:].partition("@")
    return package[0] + name, version if _EXACT_VERSION.fullmatch(version) else None


def node_modules_of(folder: Path) -> list[Path]:
    """The folders in which Node looks for the packages that a file in this folder requires."""
    return [each for above in (folder, *folder.parents) if (each := above / "node_modules").is_dir()]


def secrets_in(value: object, place: Place = ()) -> Iterator[tuple[Place, str]]:
    """The values of a network file that are keys or passwords, or that name files which hold some."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from secrets_in(item, (*place, key))
        return
    names = [key for key in place if isinstance(key, str) and key not in ("path", "pem", "file", "value")]
    name = names[-1] if names else ""
    if isinstance(value, str):
        if value and "$(env." not in value and is_secret(name, value):
            yield place, value
    # YAML takes a password or a key without quotes for a number. A contract's gas limits are no secrets.
    elif type(value) in (int, float) and _NUMERIC_SECRETS_NAME.search(name) and "gas" not in place:
        yield place, str(value)


def names_a_file(place: Place) -> bool:
    """Whether the value there is meant as a path, and so is no secret even if the file is missing."""
    return bool(place) and str(place[-1]).lower().endswith(("path", "file"))


def is_secret(name: str, text: str) -> bool:
    return bool(
        _SECRETS_NAME.search(name)
        or (len(text) >= _LONG and _VAGUE_NAME.search(name))
        or (HEX_KEY.fullmatch(text) and not _HASHES_NAME.search(name))
        or PRIVATE_KEY.search(text)
        or _URL_WITH_PASSWORD.match(text)
    )


def is_command(place: Place) -> bool:
    """The network file's commands are a shell's, in which `$(…)` is no reference."""
    return place[:2] == ("caliper", "command")
