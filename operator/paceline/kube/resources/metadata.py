"""The labels and owner references that tie a child to its resource."""

from paceline.api.base import API_VERSION, GROUP, Json
from paceline.api.nesting import clipped
from paceline.engine.benchmark.queue import admission_of, group_label
from paceline.engine.core.naming import digest
from paceline.engine.core.state import Resource

OWNER = f"{GROUP}/owner"
SCOPE = f"{GROUP}/scope"
TASK = f"{GROUP}/task"
SYSTEM = f"{GROUP}/system"
ADDRESS = f"{GROUP}/address"
MEMBER_OF = f"{GROUP}/member-of"
BENCHMARK = f"{GROUP}/benchmark"
EXCLUSIVE = f"{GROUP}/exclusive-group"
UPLOAD = f"{GROUP}/upload"
PORTS = f"{GROUP}/ports"


def labels(owner: Resource) -> dict[str, str]:
    """No label is copied from the owner, because Argo CD would then adopt the child and prune it."""
    name = owner.name if len(owner.name) <= 63 else f"{owner.name[:54]}-{digest(owner.name)[:8]}"
    group = admission_of(owner).get("group")
    return {
        **({EXCLUSIVE: group_label(group)} if group else {}),
        "app.kubernetes.io/managed-by": "paceline",
        OWNER: owner.uid,
        f"{GROUP}/{owner.kind.lower()}": name,
    }


def upload_labels(owner: Resource) -> dict[str, str]:
    """For the pod that archives a resource's runs. It takes no room in a group or in the worker budget."""
    found = labels(owner)
    found.pop(EXCLUSIVE, None)
    found[UPLOAD] = found.pop(f"{GROUP}/{owner.kind.lower()}")
    return found


def metadata(owner: Resource, name: str, scope: str) -> Json:
    reference = {"apiVersion": API_VERSION, "kind": owner.kind, "name": owner.name, "uid": owner.uid}
    return {
        "name": name,
        "namespace": owner.namespace,
        "labels": labels(owner) | {SCOPE: scope},
        "ownerReferences": [reference | {"controller": True}],
    }


def controller_of(child: Json) -> Json:
    references = child["metadata"].get("ownerReferences") or ()
    return next((reference for reference in references if reference.get("controller")), {})


def belongs_to(child: Json, uid: str) -> bool:
    """Checks the controller reference, because anyone can put our label on an object."""
    return controller_of(child).get("uid") == uid


def as_resource(body: Json) -> Resource:
    meta = body["metadata"]
    annotations = meta.get("annotations") or {}
    controller = controller_of(body)
    return Resource(
        kind=body["kind"],
        name=meta["name"],
        uid=meta["uid"],
        spec=clipped(body.get("spec") or {}),
        status=body.get("status") or {},
        generation=meta["generation"],
        version=meta["resourceVersion"],
        namespace=meta["namespace"],
        annotations={name: value for name, value in annotations.items() if name.startswith(f"{GROUP}/")},
        suite=controller["uid"] if controller.get("kind") == "BenchmarkSuite" else None,
        scope=(meta.get("labels") or {}).get(SCOPE, ""),
    )
