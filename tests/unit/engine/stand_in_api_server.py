"""A stand-in for the API server: objects in memory, with versions, preconditions and selectors."""

import asyncio
import json
import re
from collections import Counter, deque
from datetime import UTC, datetime
from types import SimpleNamespace

from tests.unit.engine.virtual_time import Clock

_PATH = re.compile(r"/apis?/(?:[^/]+/)?v1\w*(?:/namespaces/([^/]+))?/(\w+)(?:/([^/]+))?(?:/(\w+))?")
_CLASSES = {
    "storageclasses": {"provisioner": "driver"},
    "volumesnapshotclasses": {"driver": "driver", "deletionPolicy": "Delete"},
}
# The API server's watch cache keeps at least this many changes of a kind, and those of this many seconds.
_KEPT_CHANGES, _KEPT_SECONDS = 100, 75


def controller_uid(body):
    return next((each["uid"] for each in body["metadata"].get("ownerReferences", ())), None)


def ended(pod):
    return pod["status"].get("phase") in ("Succeeded", "Failed")


class StandInApiServer:
    """A stored body is never changed in place, so watchers may keep it."""

    def __init__(self):
        self.objects = {}
        self.uids = set()
        self.watchers = []
        """Each is called with the plural, the old body and the new one. Either may be None."""
        self.forbidden = set()
        """The namespaces in which the caller has no rights."""
        self.logs = {}
        """By a pod's UID. With None, its node does not answer."""
        self.sent = Counter()
        """How many objects answers and watches have held, by verb, plural, selector and form."""
        self._version = 0
        self._changes = deque()
        """The time and the watch event of each recent change to a Benchmark."""
        self._forgotten = 0

    def get(self, plural, namespace, name):
        return self.objects.get(plural, {}).get((namespace, name))

    def all(self, plural):
        return list(self.objects.get(plural, {}).values())

    def create(self, plural, namespace, body):
        self._version += 1
        meta = {"namespace": namespace, "uid": f"uid-{self._version}", "generation": 1}
        self.uids.add(meta["uid"])
        return self._store(plural, None, {"status": {}} | body | {"metadata": body["metadata"] | meta})

    def restore(self, plural, body):
        """An object that was there before anybody watched."""
        meta = {"uid": body["metadata"]["name"], "resourceVersion": "0"} | body["metadata"]
        self.objects.setdefault(plural, {})[meta["namespace"], meta["name"]] = (
            {"status": {}} | body | {"metadata": meta}
        )
        self.uids.add(meta["uid"])
        self._version = max(self._version, int(meta["resourceVersion"]))

    def update(self, plural, body, metadata=None, **fields):
        """Does nothing if that object has gone."""
        if old := self.current(plural, body):
            return self._store(plural, old, old | fields | {"metadata": old["metadata"] | (metadata or {})})
        return None

    def delete(self, plural, body, *, foreground=False):
        """A live pod, or an owner in the foreground, is only marked."""
        old = self.current(plural, body)
        if old and (foreground or (plural == "pods" and not ended(old))):
            if "deletionTimestamp" not in old["metadata"]:
                self.update(
                    plural, old, {"deletionTimestamp": datetime.fromtimestamp(Clock.time(), UTC).isoformat()}
                )
        else:
            self.remove(plural, body)

    def remove(self, plural, body):
        if old := self.current(plural, body):
            meta = old["metadata"]
            del self.objects[plural][meta["namespace"], meta["name"]]
            self.uids.remove(meta["uid"])
            self._version += 1
            self._log(plural, "DELETED", meta | {"resourceVersion": str(self._version)})
            for watcher in list(self.watchers):
                watcher(plural, old, None)

    def current(self, plural, body):
        meta = body["metadata"]
        return self.get(plural, meta["namespace"], meta["name"]) if meta["uid"] in self.uids else None

    def answer(self, method, path, query, body):
        namespace, plural, name, part = _PATH.fullmatch(path).groups()
        if namespace in self.forbidden:
            return 403, {"message": f"{plural} is forbidden in the namespace {namespace}"}
        if plural in _CLASSES:
            return 200, {"items": [{"metadata": {"name": "class"}} | _CLASSES[plural]]}
        if method == "POST" and plural == "events":
            return 201, body
        if method == "POST":
            taken = self.get(plural, namespace, body["metadata"]["name"])
            return (409, {"message": "it exists"}) if taken else (201, self.create(plural, namespace, body))
        if name is None:
            items = [each for each in self.all(plural) if _selected(each, namespace, query)]
            return 200, {"metadata": {"resourceVersion": str(self._version)}, "items": items}
        found = self.get(plural, namespace, name)
        if found is None:
            return 404, {"message": "not found"}
        if method == "GET":
            content = self.logs.get(found["metadata"]["uid"], "a log") if part == "log" else found
            return (500, {"message": "the node does not answer"}) if content is None else (200, content)
        body = body or {}
        expected = body.get("preconditions") or body.get("metadata") or {}
        if any(
            expected[key] != found["metadata"][key] for key in expected.keys() & {"uid", "resourceVersion"}
        ):
            return 409, {"message": "it has changed"}
        if method == "DELETE":
            self.delete(plural, found, foreground=body.get("propagationPolicy") == "Foreground")
            return 200, {}
        if part == "status":
            same = body["status"] == found["status"]
            return 200, found if same else self.update(plural, found, status=body["status"])
        assert method == "PATCH", f"the stand-in does not know {method} {path}"
        return 200, self.edit(plural, found, found["spec"] | body["spec"])

    def edit(self, plural, body, spec):
        generation = body["metadata"]["generation"] + (spec != body["spec"])
        return self.update(plural, body, {"generation": generation}, spec=spec)

    def changes_since(self, version, namespace, *, bookmark=False):
        """The watch events of Benchmarks' metadata. A bookmark has the version of the kind's last change."""
        if version < self._forgotten:
            return [{"type": "ERROR", "object": {"code": 410, "metadata": {}}}]
        events = [event for _, event in self._changes if _version_of(event) > version]
        last = {"resourceVersion": str(max([version, *map(_version_of, events)]))}
        return [
            *(event for event in events if namespace in (None, event["object"]["metadata"]["namespace"])),
            *([{"type": "BOOKMARK", "object": {"metadata": last}}] if bookmark else []),
        ]

    def _log(self, plural, kind, meta):
        if plural == "benchmarks":
            self._changes.append((Clock.time(), {"type": kind, "object": {"metadata": meta}}))
            while len(self._changes) > _KEPT_CHANGES and self._changes[0][0] < Clock.time() - _KEPT_SECONDS:
                self._forgotten = _version_of(self._changes.popleft()[1])

    def _store(self, plural, old, new):
        self._version += 1
        meta = new["metadata"] = new["metadata"] | {"resourceVersion": str(self._version)}
        self.objects.setdefault(plural, {})[meta["namespace"], meta["name"]] = new
        self._log(plural, "MODIFIED" if old else "ADDED", meta)
        for watcher in list(self.watchers):
            watcher(plural, old, new)
        return new


def _version_of(event):
    return int(event["object"]["metadata"]["resourceVersion"])


def _selected(body, namespace, query):
    labels = body["metadata"].get("labels", {})
    wanted = (term.partition("=") for term in query.get("labelSelector", "").split(",") if term)
    return (
        namespace in (None, body["metadata"]["namespace"])
        and all(name in labels and value in ("", labels[name]) for name, _, value in wanted)
        and f"status.phase!={body['status'].get('phase')}" not in query.get("fieldSelector", "").split(",")
    )


class StandInConnection:
    """In place of the official client. Requests take time, and some fail, before or after their effect."""

    def __init__(self, simulation, random):
        self._simulation = simulation
        self._random = random

    async def param_serialize(self, method, path, query_params, header_params, **_):
        return method, (path, dict(query_params)), header_params, None, None

    async def call_api(self, method, url, headers, body, **_):
        simulation, random, (path, query) = self._simulation, self._random, url
        await asyncio.sleep(random.expovariate(1 / simulation.weather.latency) + simulation.delay(body))
        simulation.requests.append(path)
        fault = None
        if random.random() < simulation.weather.faults:
            conflict = ["conflict"] * 4 if method == "PUT" else []
            fault = random.choice([429, 500, "unreachable", "lost", "lost as 500", *conflict])
            simulation.faults[fault] += 1
        if fault in (429, 500):
            return _response(fault, {"message": "try later"})
        if fault == "unreachable":
            raise ConnectionRefusedError
        if fault == "conflict":
            namespace, plural, name, _ = _PATH.fullmatch(path).groups()
            if found := simulation.server.get(plural, namespace, name):
                simulation.server.update(plural, found)
        if "watch" in query and "resourceVersion" in query:
            return _resumed_watch(simulation, random, path, query)
        if "watch" in query:
            return _watch(simulation, path, float(query["timeoutSeconds"]))
        status, content = simulation.server.answer(method, path, query, json.loads(json.dumps(body)))
        form = "metadata" if "PartialObjectMetadataList" in headers["Accept"] else "whole"
        if status == 200 and form == "metadata":
            content = content | {"items": [{"metadata": each["metadata"]} for each in content["items"]]}
        if status < 300 and isinstance(content, dict):
            verb, count = ("LIST", len(content["items"])) if "items" in content else (method, 1)
            simulation.server.sent[verb, _PATH.fullmatch(path)[2], query.get("labelSelector"), form] += count
        if method != "GET" and status < 300:
            simulation.wrote(path)
        await asyncio.sleep(random.expovariate(1 / simulation.weather.latency))
        if fault == "lost":
            raise ConnectionResetError
        return (
            _response(500, {"message": "timed out"}) if fault == "lost as 500" else _response(status, content)
        )


def _response(status, content):
    async def read():
        return content if isinstance(content, bytes) else json.dumps(content).encode()

    async def chunks():
        yield await read()

    response = SimpleNamespace(read=read, content=SimpleNamespace(iter_any=chunks), close=lambda: None)
    return SimpleNamespace(status=status, response=response)


def _resumed_watch(simulation, random, path, query):
    """Of Benchmarks' metadata. It lags, may break off, and has a bookmark 2 s before its time is up."""
    server, weather, namespace = simulation.server, simulation.weather, _PATH.fullmatch(path)[1]
    if namespace in server.forbidden:
        return _response(403, {"message": f"benchmarks is forbidden in the namespace {namespace}"})

    async def lines():
        version, left = int(query["resourceVersion"]), float(query["timeoutSeconds"])
        for pause, bookmark in ((random.expovariate(1 / weather.lag), False), (left - 2, True)):
            await asyncio.sleep(min(pause, left))
            if (left := left - pause) < 0:
                return
            events = server.changes_since(version, namespace, bookmark=bookmark)
            server.sent["WATCH", "benchmarks", None, "metadata"] += len(events)
            for event in events:
                line = json.dumps(event).encode() + b"\n"
                if random.random() < weather.drops:
                    yield line[:20]
                    return
                yield line
                version = _version_of(event)
        await asyncio.sleep(left)

    response = SimpleNamespace(content=lines(), close=lambda: None)
    return SimpleNamespace(status=200, response=response)


def _watch(simulation, path, seconds):
    """Of metadata: first what exists, then each change, until its time is up."""
    (namespace, watched, *_), server, events = (
        _PATH.fullmatch(path).groups(),
        simulation.server,
        asyncio.Queue(),
    )

    def note(plural, old, new):
        if plural == watched and _selected(new or old, namespace, {}):
            kind = "DELETED" if not new else "MODIFIED" if old else "ADDED"
            events.put_nowait({"type": kind, "object": {"metadata": (new or old)["metadata"]}})

    async def lines():
        while event := await events.get():
            yield json.dumps(event).encode()

    for body in server.all(watched):
        note(watched, None, body)
    server.watchers.append(note)
    asyncio.get_running_loop().call_later(seconds, events.put_nowait, None)
    response = SimpleNamespace(content=lines(), close=lambda: server.watchers.remove(note))
    return SimpleNamespace(status=200, response=response)
