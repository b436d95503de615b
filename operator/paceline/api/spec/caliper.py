"""The settings with which a Benchmark runs Hyperledger Caliper's JavaScript modules and connectors."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from paceline.api.base import Json, Model
from paceline.api.fields import FieldPath, ObjectName, check_python_module, json_of_at_most, matching, refuse
from paceline.api.spec.loads import Load
from paceline.api.spec.rates import modules_named
from paceline_sdk.shared.caliper import is_javascript

_NEEDS_CALIPER = "JavaScript needs spec.caliper, with the network file that names its connector"

Step = Literal["start", "init", "install", "end"]
FilePath = Annotated[str, Field(min_length=1, max_length=1024), matching(r"[^\0\r\n]+", "a path")]
Package = Annotated[
    str,
    Field(max_length=512),
    matching(r"(@\w[-.\w]*/)?\w[-.\w]*(@[^\0\r\n]+)?", "an npm package such as web3@1.3.0"),
]


def _check_settings(settings: Json) -> Json:
    for name in settings:
        if not name or name.partition("-")[0] in ("caliper", ""):
            refuse("write it like its flag without --caliper-, as in fabric-gateway-localhost", name)
    return settings


class CaliperSecret(Model):
    """A Secret of your own with the keys that the network file holds or names."""

    name: ObjectName
    """The Secret's name."""
    files: Annotated[dict[str, str], Field(max_length=1000)] = {}
    """For each key of the Secret, the path below /paceline/secret at which workers find it. The CLI writes
    this field."""


class Caliper(Model):
    """What Caliper's JavaScript modules need: a network file, which names their connector, and packages."""

    network_config: FilePath
    """The path of Caliper's network file. Its texts may hold $(systems.…) and $(env.NAME)."""
    workspace: FilePath | None = None
    """The folder at which the paths of modules and in the network file start. The manifest's folder by
    default. On a cluster, an absolute path is a folder in the image."""
    packages: Annotated[list[Package], Field(max_length=100)] | None = None
    """npm packages to install in each worker, unless the workspace or the image has them all. For a cluster
    the CLI fills this in from the workspace's node_modules."""
    settings: Annotated[Json, json_of_at_most(64 * 1024), AfterValidator(_check_settings)] | None = None
    """Caliper's runtime settings for the connector, named like their flags without --caliper-."""
    skip: Annotated[list[Step], Field(max_length=4)] | None = None
    """The steps to leave out: the network file's start and end commands, or the connector's init and
    install."""
    secret: CaliperSecret | None = None
    """Where a cluster finds the private keys that the CLI left out when it packed the files. By
    default the Secret is named like the Benchmark, with -keys."""

    def hosts(self, load: Load) -> bool:
        """Whether this load's workload is JavaScript."""
        return is_javascript(load.workload.module)


def check_languages(caliper: Caliper | None, loads: Iterable[Load], *round_place: str | int) -> None:
    """Refuse JavaScript where nothing can run it."""
    for load in loads:
        place: FieldPath = (*round_place, *load.place)
        hosted = caliper is not None and caliper.hosts(load)
        if not hosted:
            try:
                check_python_module(load.workload.module)
            except ValueError as error:
                refuse(f"{error}. {_NEEDS_CALIPER}", *place, "workload", "module")
        for controller in filter(is_javascript, modules_named(load.rate_control)):
            if not hosted:
                problem = (
                    "paces only a JavaScript workload" if caliper else f"is not Python. {_NEEDS_CALIPER}"
                )
                refuse(f"the rate controller {controller} {problem}", *place, "rateControl")
            if load.rate_control and load.rate_control.type != controller:
                problem = (
                    "must pace the whole round, and cannot be inside another: give it a round of its own"
                )
                refuse(f"the JavaScript rate controller {controller} {problem}", *place, "rateControl")
