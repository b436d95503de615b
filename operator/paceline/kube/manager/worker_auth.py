"""Authenticates workers by their pods' projected service account tokens."""

import hashlib
import time
from collections import OrderedDict
from dataclasses import dataclass

from paceline.api.base import API_VERSION, Json
from paceline.api.spec.pod import RESERVED_PATH
from paceline.coordinator.caller import Caller, Refused
from paceline.engine.core.state import ObjectRef
from paceline.kube.apiclient.client import Api, ApiError
from paceline.kube.apiclient.kinds import JOB, POD, RESOURCES, TOKEN_REVIEW, ApiResource
from paceline.kube.informer.store import Store
from paceline.kube.resources.metadata import OWNER, controller_of
from paceline.kube.resources.pod_status import index_of
from paceline.kube.settings import AUDIENCE

_CACHE_SIZE = 20_000
_CACHE_TTL = 3600.0


@dataclass(frozen=True)
class _Review:
    """The cached result of checking one token."""

    caller: Caller
    pod: str
    owner: str
    until: float


class TokenAuthenticator:
    """Finds the task and the worker index that a token belongs to.

    A TokenReview names the token's pod. Its owner references must then lead through a Job to one of
    Paceline's resources. The result is cached, but every call checks that the pod still exists.
    """

    def __init__(self, api: Api, store: Store) -> None:
        self._api = api
        self._store = store
        self._reviews: OrderedDict[bytes, _Review] = OrderedDict()

    async def authenticate(self, token: str) -> Caller:
        key = hashlib.sha256(token.encode()).digest()
        review = self._reviews.get(key)
        if review is None or review.until < time.monotonic():
            try:
                review = self._reviews[key] = await self._review(token)
            except ApiError as error:
                raise Refused(503, f"the token cannot be checked now: {error}") from None
            if len(self._reviews) > _CACHE_SIZE:
                self._reviews.popitem(last=False)
        pod = self._store.children(POD, review.caller.owner.namespace, review.owner).get(review.pod)
        if pod is None or pod["metadata"]["uid"] != review.caller.uid:
            raise Refused(403, "the token's pod is gone")
        return review.caller

    async def _review(self, token: str) -> _Review:
        request = TOKEN_REVIEW.stub() | {"spec": {"token": token, "audiences": [AUDIENCE]}}
        status = (await self._api.create(TOKEN_REVIEW, None, request))["status"]
        if not status.get("authenticated") or AUDIENCE not in status.get("audiences", ()):
            raise Refused(401, f"the token is not valid for the audience {AUDIENCE}")
        account, extra = status["user"]["username"].split(":"), status["user"].get("extra", {})
        name, uid = (
            extra.get(f"authentication.kubernetes.io/pod-{part}", [""])[0] for part in ("name", "uid")
        )
        if account[:2] != ["system", "serviceaccount"] or not name:
            raise Refused(403, "the token is not bound to a pod")
        namespace = account[2]
        pod = self._store.pod(namespace, name, uid) or await self._store.refresh(POD, namespace, name)
        owner = (pod["metadata"].get("labels") or {}).get(OWNER) if pod else None
        if pod is None or pod["metadata"]["uid"] != uid or owner is None:
            raise Refused(403, "the token's pod is not a worker")
        job = await self._controller(JOB, pod, owner)
        resource = controller_of(job) if job else {}
        ours = resource.get("apiVersion") == API_VERSION and resource.get("kind") in RESOURCES
        if job is None or not ours or resource["uid"] != owner:
            raise Refused(403, "the token's pod does not belong to a task")
        ref, meta = ObjectRef(resource["kind"], namespace, resource["name"]), job["metadata"]
        caller = Caller(ref, meta["name"], meta["uid"], index_of(pod), uid, RESERVED_PATH)
        return _Review(caller, name, owner, time.monotonic() + _CACHE_TTL)

    async def _controller(self, kind: ApiResource, child: Json, owner: str) -> Json | None:
        namespace, reference = child["metadata"]["namespace"], controller_of(child)
        if reference.get("kind") != kind.name:
            return None
        found = self._store.children(kind, namespace, owner).get(reference["name"])
        found = found or await self._store.refresh(kind, namespace, reference["name"], owner)
        return found if found and found["metadata"]["uid"] == reference["uid"] else None
