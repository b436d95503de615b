"""The SDK's public names, with the signatures and docstrings that their source has."""

import ast
import importlib
import inspect
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from .markdown import prose, table

_MODULES = (
    *("paceline_sdk", "paceline_sdk.http", "paceline_sdk.keys"),
    *("paceline_sdk.metrics", "paceline_sdk.testing", "paceline_sdk.ycsb"),
)
# Users get every other class's instances from Paceline.
_BUILT_BY_USERS = ("Client", "Hotspot", "Latest", "Mix", "ScrambledZipfian", "Uniform", "Zipfian")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def sdk_page() -> list[str]:
    parts = [
        "# The SDK",
        "Its public names. [Workloads](../workloads.md) and [HTTP](../http.md) say how to use them.",
    ]
    for module in map(importlib.import_module, _MODULES):
        parts += [f"## `{module.__name__}`", prose(module.__doc__)]
        for name in module.__all__:
            parts += [f"### `{name}`", *filter(None, _describe(getattr(module, name)))]
    return parts


def _describe(thing: Any) -> Iterator[str]:
    node = _source(thing)
    if isinstance(node, _Function):
        yield f"`{_signature(node, node.name)}`"
    yield from map(prose, (ast.get_docstring(node) or "").split("\n\n"))
    if isinstance(node, ast.ClassDef):
        ours = [each for each in thing.__mro__ if each.__module__.startswith("paceline_sdk")]
        members: dict[str, tuple[str, str]] = {}
        for each in ours:
            if each is not thing and not each.__name__.startswith("_"):
                yield f"A subclass of `{each.__name__}`."
                break
            for name, shown, text in _members(_source(each).body, thing.__name__):
                if not name.startswith("_") and not members.get(name, ("", ""))[1]:
                    members[name] = f"`{shown}`", prose(text)
        yield table(["name", "meaning"], members.values()) if members else ""


def _source(thing: Any) -> ast.ClassDef | _Function:
    (node,) = ast.parse(inspect.getsource(thing)).body
    assert isinstance(node, ast.ClassDef | _Function)
    return node


def _members(body: list[ast.stmt], owner: str, prefix: str = "") -> Iterator[tuple[str, str, str | None]]:
    """Name, declaration and docstring. In `__init__`, `prefix` tells attributes from variables."""
    for node, following in zip_longest(body, body[1:]):
        if isinstance(node, ast.If):
            yield from _members(node.body, owner, prefix)
        elif isinstance(node, _Function) and node.name == "__init__":
            if owner in _BUILT_BY_USERS:
                yield owner, _signature(node, owner).removesuffix(" -> None"), ast.get_docstring(node)
            yield from _members(node.body, owner, "self.")
        elif isinstance(node, _Function):
            yield node.name, _signature(node, node.name), ast.get_docstring(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            if target.startswith(prefix) and (name := target.removeprefix(prefix)).isidentifier():
                typed = f": {_unquoted(node.annotation)}" if isinstance(node, ast.AnnAssign) else ""
                yield name, name + typed, _text(following)


def _text(node: ast.stmt | None) -> str | None:
    match node:
        case ast.Expr(value=ast.Constant(value=str(text))):
            return text
    return None


def _unquoted(annotation: ast.expr) -> str:
    return str(annotation.value) if isinstance(annotation, ast.Constant) else ast.unparse(annotation)


def _signature(node: _Function, name: str) -> str:
    returns = _unquoted(node.returns) if node.returns else "Any"
    if any("property" in ast.unparse(each) for each in node.decorator_list):
        return f"{name}: {returns}"
    arguments = ast.unparse(node.args).removeprefix("self").removeprefix(", ")
    return f"{'async ' * isinstance(node, ast.AsyncFunctionDef)}{name}({arguments}) -> {returns}"
