"""The operator's settings, which the chart passes as environment variables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from paceline.api.base import RELEASE
from paceline.api.units import parse_size

PORT = 8080
AUDIENCE = "paceline"
RESYNC_SECONDS = 120


def _limit(variables: Mapping[str, str], value: str, variable: str) -> int | None:
    text = variables.get(variable, "").strip()
    if text and not text.isdecimal():
        raise SystemExit(f"{value} ({variable}) is {text!r}: give a whole number, or 0")
    return int(text or 0) or None


def _with_node_tag(image: str) -> str:
    """A digest is dropped, since it can only be that of the image without Node."""
    registry, slash, name = image.partition("@")[0].rpartition("/")
    name, _, tag = name.partition(":")
    return f"{registry}{slash}{name}:{tag or RELEASE}-node"


@dataclass(frozen=True)
class Settings:
    """The chart's values that the operator uses. A limit of None means that there is no limit."""

    image: str
    """Paceline's own image, which is the default for workers and runs the built-in steps."""
    pull_policy: str
    coordinator: str
    cache_cap: int | None = None
    blob_cap: int | None = None
    worker_budget: int | None = None
    starting_per_node: int | None = None
    namespaces: tuple[str, ...] = ()
    """The namespaces that the operator watches. If there are none, it watches all."""
    resync_seconds: int = RESYNC_SECONDS
    cluster_assigns_user: bool = False
    """Whether pods that name no user ID are left without one, for the cluster's admission to assign."""
    native_sidecars: bool = True
    """Whether pods with a gate ask a service mesh to start its proxy before the gate."""
    ipv6: bool = False
    """Whether the cluster's primary IP family, which systems' Services use, is IPv6."""
    chosen_node_image: str | None = None

    @property
    def node_image(self) -> str:
        """Paceline's image with Node, which is the default for workers that run JavaScript."""
        return self.chosen_node_image or _with_node_tag(self.image)

    @classmethod
    def from_environment(cls, variables: Mapping[str, str] = os.environ) -> "Settings":
        cap, blob_cap = variables.get("PACELINE_CACHE_CAP"), variables.get("PACELINE_BLOB_CAP")
        return cls(
            image=variables["PACELINE_IMAGE"],
            pull_policy=variables["PACELINE_IMAGE_PULL_POLICY"],
            coordinator=variables["PACELINE_COORDINATOR"],
            cache_cap=parse_size(cap) if cap else None,
            blob_cap=parse_size(blob_cap) if blob_cap else None,
            worker_budget=_limit(variables, "workers.budget", "PACELINE_WORKER_BUDGET"),
            starting_per_node=_limit(variables, "runs.startingPerNode", "PACELINE_STARTING_PER_NODE"),
            namespaces=tuple(variables.get("PACELINE_WATCH_NAMESPACES", "").split()),
            resync_seconds=_limit(variables, "resyncSeconds", "PACELINE_RESYNC_SECONDS") or RESYNC_SECONDS,
            cluster_assigns_user=variables.get("PACELINE_CLUSTER_ASSIGNS_USER") == "true",
            native_sidecars=variables.get("PACELINE_NATIVE_SIDECARS") != "false",
            ipv6=":" in variables.get("KUBERNETES_SERVICE_HOST", ""),
            chosen_node_image=variables.get("PACELINE_NODE_IMAGE"),
        )
