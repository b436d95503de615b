"""Reads an ended run's ConfigMaps for the task that archives them."""

from functools import partial

from paceline.engine.base_run import kept_scope
from paceline.engine.core.state import ObjectRef
from paceline.kube.apiclient.client import Api
from paceline.kube.apiclient.kinds import CONFIG_MAP
from paceline.kube.informer.store import Store
from paceline.kube.resources.blob_records import read_blobs
from paceline.kube.resources.configmap_records import read_record
from paceline.kube.resources.metadata import SCOPE


async def export_from_cluster(
    api: Api, store: Store, ref: ObjectRef, number: int, step: str | None
) -> bytes | None:
    from paceline.archive.transfer import export_run  # an operator whose runs have no archive never loads it

    owner = store.resource(ref)
    if owner and step:
        suite, owner, number = owner.uid, store.resource(ObjectRef("Benchmark", ref.namespace, step)), 1
        owner = owner if owner and owner.suite == suite else None
    if owner is None:
        return None
    records = store.children(CONFIG_MAP, ref.namespace, owner.uid).items()
    return await export_run(
        owner,
        number,
        [name for name, body in records if body["metadata"]["labels"].get(SCOPE) == kept_scope(number)],
        partial(read_record, api, ref.namespace, owner=owner.uid),
        partial(read_blobs, api, ref.namespace, owner=owner.uid),
    )
