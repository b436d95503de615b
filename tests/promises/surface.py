"""The public surface, one promise a line. `python -m tests.promises.surface` adds new ones to the record."""

import asyncio
import inspect
import json
import re
from pathlib import Path

import click

import paceline_sdk
import paceline_sdk.http
import paceline_sdk.keys
import paceline_sdk.testing
import paceline_sdk.ycsb
from paceline.api.protocol.measurement import Measurement
from paceline.api.protocol.pod_report import PodReport
from paceline.api.protocol.report import Report
from paceline.api.results.history import History
from paceline.api.results.records import RunResult
from paceline.api.results.suite import SuiteResult
from paceline.api.schema.crds import definitions
from paceline.api.schema.protocol import protocol_schemas
from paceline.api.spec.rates import OPTION_NAMES
from paceline.cli import exits, main
from paceline.kube.manager.metrics import Metrics
from paceline.kube.manager.status_metrics import StatusCollector
from paceline.kube.resources.metadata import as_resource
from paceline.results.compare.comparison import Comparison
from tests.support.manifests import benchmark, data_cache, paced, round_
from tests.unit.engine.simulation import Simulation

ROOT = Path(__file__).resolve().parents[2]
RECORD = Path(__file__).with_name("surface.txt")
# The operator's own bookkeeping. It is a stored format, which the fixtures hold, but no interface.
_PRIVATE = re.compile(
    r"status\.(entries\[\]\.)?(tasks|demands|needs|clean|ending|cursor|holds|specHash|filesHash|filesFrom|agent)\b"
)
_CONSTRAINTS = re.compile(r"type|format|pattern|const|required|(exclusive)?[mM](in|ax).*|x-kubernetes-.*")
# What these hold is the user's own, or is another format.
_OPAQUE = {"files", "arguments", "parameters", "manifest", "outputs", "workerParameters", "ports"}


def surface():
    lines = {*_resources(), *_command(main, "paceline"), *_sdk(), *_in_a_run()}
    lines |= {f"exit {code}: {reason}" for reason, code in exits.BY_REASON.items()}
    lines |= {f"rateControl option {name}" for name in OPTION_NAMES}
    values = json.loads((ROOT / "charts/paceline/values.schema.json").read_text())
    lines |= set(_schema("chart values", values, values))
    formats = {
        "json result": RunResult,
        "json suite": SuiteResult,
        "json comparison": Comparison,
        "json history": History,
        "protocol report": Report,
        "protocol pod report": PodReport,
        "protocol measurement": Measurement,
    }
    for name, model in formats.items():
        schema = model.model_json_schema()
        lines |= set(_schema(name, schema, schema))
    return lines | set(_sent_to_workers())


def recorded():
    return set(RECORD.read_text().splitlines())


def _sent_to_workers():
    schemas = protocol_schemas()
    yield from _schema("protocol order", schemas["order"], schemas["order"])
    yield from _schema("protocol pod order", schemas["pod-order"], schemas["pod-order"])
    assignment = schemas["assignment"]
    for kind, reference in assignment["discriminator"]["mapping"].items():
        yield from _schema(f"protocol schema of {kind}", {"$ref": reference}, assignment)


def _resources():
    """With and without prechecks, which refuse only what never ran. A change to either shows."""
    for definition in (*definitions(prechecked=False), *definitions()):
        names, (version,) = definition["spec"]["names"], definition["spec"]["versions"]
        prefix = f"{definition['spec']['group']}/{version['name']} {names['kind']}"
        yield from (f"{prefix} is called {name}" for name in (names["plural"], *names["shortNames"]))
        schema = version["schema"]["openAPIV3Schema"]
        yield from (line for line in _schema(f"{prefix} ", schema, schema) if not _PRIVATE.search(line))


def _schema(path, node, root):
    """A field's constraints share its line, so that a new one shows as a change."""
    if "$ref" in node:
        node = root.get("$defs", root.get("definitions"))[node["$ref"].rpartition("/")[2]]
    for option in node.get("anyOf", node.get("oneOf", ())):
        yield from _schema(path, option, root)
    if facts := {name: value for name, value in node.items() if _CONSTRAINTS.fullmatch(name)}:
        yield f"{path.strip()}: {json.dumps(facts, sort_keys=True)}"
    yield from (f"{path} may be {json.dumps(value)}" for value in node.get("enum", ()))
    for name, field in node.get("properties", {}).items():
        yield from _schema(f"{path}{'' if path.endswith(' ') else '.'}{name}", field, root)
    for key, suffix in (("items", "[]"), ("additionalProperties", ".*")):
        if isinstance(node.get(key), dict):
            yield from _schema(path + suffix, node[key], root)


def _command(command, name):
    yield f"cli {name}"
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            yield f"cli {name} takes {parameter.name}: nargs={parameter.nargs} required={parameter.required}"
            continue
        kind = "a flag" if parameter.is_flag else "repeated" if parameter.multiple else "a value"
        yield from (f"cli {name} {option}: {kind}" for option in parameter.opts)
        for choice in getattr(parameter.type, "choices", ()):
            yield f"cli {name} {parameter.opts[-1]} may be {choice}"
    for inner, each in getattr(command, "commands", {}).items():
        yield from _command(each, f"{name} {inner}")


def _sdk():
    for module in (
        paceline_sdk,
        paceline_sdk.http,
        paceline_sdk.keys,
        paceline_sdk.testing,
        paceline_sdk.ycsb,
    ):
        for name in module.__all__:
            yield from _python(f"sdk {module.__name__}.{name}", getattr(module, name))


def _python(name, thing):
    if inspect.isclass(thing):
        yield name
        ours = [each for each in thing.__mro__ if each.__module__.startswith("paceline_sdk")]
        yield from (f"{name} is a {base.__name__}" for base in ours[1:] if base.__name__[0] != "_")
        members = {member for each in ours for member in (*vars(each), *inspect.get_annotations(each))}
        members |= {
            member for each in ours for member in re.findall(r"\bself\.(\w+) ?[:,=]", inspect.getsource(each))
        }
        made_by_users = name.endswith(".Client")
        for member in members:
            if not member.startswith("_") or (made_by_users and member == "__init__"):
                yield from _python(f"{name}.{member}", inspect.getattr_static(thing, member, None))
    elif inspect.isfunction(thing):
        yield f"{name}()" + (" async" if inspect.iscoroutinefunction(thing) else "")
        for position, each in enumerate(inspect.signature(thing).parameters.values()):
            place = "by name" if each.kind >= each.KEYWORD_ONLY else f"at {position}"
            if each.name != "self":
                yield f"{name}({each.name}) {place}" + (
                    "" if each.default is each.empty else f" = {each.default!r}"
                )
    else:
        yield name


def _in_a_run():
    """What workers are told, and what Prometheus sees, while the real operator runs each kind of task."""
    simulation, lines, metrics = Simulation(), set(), Metrics()
    began = simulation.promises.began

    def note(job, pod, assignment):
        lines.update(_fields(f"protocol {assignment['kind']} assignment", assignment))
        containers = (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])
        variables = (each["name"] for container in containers for each in container.get("env", ()))
        lines.update(f"protocol {assignment['kind']} variable {name}" for name in variables)
        began(job, pod, assignment)

    def resources():
        bodies = (*simulation.server.all("benchmarks"), *simulation.server.all("datacaches"))
        return [as_resource(body) for body in bodies]

    async def story():
        simulation.apply(
            data_cache(generator={"module": "fill"}, storage={"size": "1Mi", "storageClassName": "class"})
        )
        first = round_(
            arguments={"seconds": 10},
            txNumber=2,
            rateControl=paced(1),
            trim=1,
            operationTimeout=1,
            maxInFlight=1,
        )
        system = {"name": "db", "image": "db", "port": 1}
        command = {"label": "command", "command": ["true"]}
        simulation.apply(benchmark(first, command, caches=[{"name": "data"}], systems=[system]))
        for _ in range(40):
            await asyncio.sleep(2)
            for family in metrics.registry.collect():
                if family.name.startswith("paceline"):
                    lines.add(f"metric {family.name}: {family.type}")
                    lines.update(
                        f"metric {family.name} label {label}"
                        for each in family.samples
                        for label in each.labels
                    )

    metrics.follow(held=bool, depth=int, dead=int)
    metrics.requested("GET", "/api/v1/pods", 200)
    metrics.registry.register(StatusCollector(resources))
    simulation.promises.began = note
    simulation.run(story)
    return lines


def _fields(path, value):
    if isinstance(value, dict):
        for name, item in value.items():
            yield f"{path}.{name}"
            yield from () if name in _OPAQUE else _fields(f"{path}.{name}", item)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(f"{path}[]", item)


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded() | surface())))
