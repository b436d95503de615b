"""What must hold at every instant of a simulation, and at its end, judged by what the workers did."""

import json
from collections import defaultdict

from paceline.api.status.clones import Source
from paceline.api.status.common import END_PHASES
from paceline.engine.cache.clones import member_sources
from paceline.engine.core.blobs import named_blobs
from paceline.kube.resources.blob_config_maps import BLOB, CAP, blob_label
from paceline.kube.resources.metadata import SCOPE
from tests.unit.engine.member_promises import WHOLE, MemberPromises, clone_source, run_of
from tests.unit.engine.stand_in_api_server import controller_uid


class Promises:
    def __init__(self, simulation):
        self.data = defaultdict(list)
        """What has been written to each volume and snapshot."""
        self.measurements = []
        """The Benchmark's name and UID, the run, the round and the index, as each worker began to measure."""
        self.most_workers = 0
        self._simulation = simulation
        self._server = simulation.server
        self._parameters = {}
        self._groups = {}
        self._working = {}
        self._server.watchers.append(self._watch)
        self.members = MemberPromises(self._server, self.data, self._hold)

    def write(self, pod, what):
        (claim,) = (
            each["persistentVolumeClaim"]
            for each in pod["spec"]["volumes"]
            if "persistentVolumeClaim" in each and not each["persistentVolumeClaim"]["readOnly"]
        )
        self._hold(what not in self.data[claim["claimName"]], "a fill wrote to a used volume")
        self.data[claim["claimName"]].append(what)

    def began(self, job, pod, assignment):
        run = run_of(job)
        told_to_copy = any(volume["copyFrom"] for volume in assignment["volumes"])
        can_copy = any(each["name"].startswith("paceline-source") for each in pod["spec"]["volumes"])
        self._hold(told_to_copy == can_copy, "a worker's assignment does not fit its pod's volumes")
        shared = {each.get("persistentVolumeClaim", {}).get("claimName") for each in pod["spec"]["volumes"]}
        exclusive = {self._groups.get(run), *(shared if assignment["kind"] == "round" else ())} - {None}
        for other, theirs, _ in self._working.values():
            self._hold(
                other == run or not exclusive & theirs, f"two runs work at once in {exclusive & theirs}"
            )
        self._working[pod["metadata"]["uid"]] = run, exclusive, "round" in assignment
        self.most_workers = max(self.most_workers, sum(each[2] for each in self._working.values()))
        self._hold(
            self.most_workers <= (self._simulation.budget or self.most_workers), "workers over the budget"
        )

    def left(self, pod):
        self._working.pop(pod["metadata"]["uid"], None)

    def measured(self, job, pod, assignment):
        if "round" not in assignment:
            return
        name = job["metadata"]["ownerReferences"][0]["name"]
        scenario = assignment["round"].get("scenario", {}).get("name")
        share = (name, *run_of(job), assignment["round"]["label"], scenario, assignment["index"])
        self._hold(share not in self.measurements, f"{share} was measured twice")
        self.measurements.append(share)
        for volume in pod["spec"]["volumes"]:
            if volume["name"] == "paceline-parameters":
                stored = self._parameters.get(run_of(job), {})
                self._hold(
                    stored.get("name") == volume["configMap"]["name"], "a worker mounts other parameters"
                )
                drawn = assignment["round"]["arguments"].get("drawn")
                self._hold(
                    drawn in (None, stored.get("values", {}).get("drawn")), "a worker got other parameters"
                )
            if source := clone_source(volume):
                self._whole(source["name"])
            if volume["name"].startswith("paceline-source"):
                self._whole(volume["persistentVolumeClaim"]["claimName"])

    def check_end(self):
        self.members.check_end()
        server = self._server
        scopes = set()
        for body in server.all("benchmarks"):
            status, spec = body["status"], body["spec"]
            assert status["observedGeneration"] == body["metadata"]["generation"]
            assert status["phase"] in END_PHASES or (spec.get("suspend") and not status["run"])
            assert not (status["tasks"] or status["demands"] or status.get("admission"))
            kept = range(max(1, status["run"] - spec.get("historyLimit", 10) + 1), status["run"] + 1)
            scopes |= {(body["metadata"]["uid"], f"run-{number}") for number in kept}
        assert [
            each["metadata"]["name"] for kind in ("jobs", "pods", "services") for each in server.all(kind)
        ] == []
        entries = [entry for cache in server.all("datacaches") for entry in cache["status"]["entries"]]
        assert not any(entry["users"] or entry["phase"] == "Filling" for entry in entries)
        firsts = [Source.model_validate(entry["source"]) for entry in entries if entry["phase"] == "Ready"]
        sources = [source.dump() for first in firsts for source in member_sources(first)]
        for plural, field in (("persistentvolumeclaims", "volume"), ("volumesnapshots", "snapshot")):
            names = {each["metadata"]["name"] for each in server.all(plural)}
            assert names == {source[field] for source in sources if field in source}, f"{plural} have leaked"
        named = {
            (body["metadata"]["namespace"], blob_label(blob.sha256))
            for plural in ("benchmarks", "benchmarksuites", "datacaches")
            for body in server.all(plural)
            for blob in named_blobs(body["kind"], body["spec"])
            if not controller_uid(body)
        }
        for record in server.all("configmaps"):
            meta = record["metadata"]
            if BLOB in meta["labels"] or meta["name"] == CAP:
                here = {blob for namespace, blob in named if namespace == meta["namespace"]}
                used = meta["labels"][BLOB] in here if BLOB in meta["labels"] else here
                assert used, f"{meta['name']} has leaked"
                continue
            if meta["ownerReferences"][0]["kind"] == "ConfigMap":  # a part of a record of blobs
                assert controller_uid(record) in server.uids, f"{meta['name']} has leaked"
                continue
            owner, scope = controller_uid(record), meta["labels"][SCOPE]
            ours = meta["ownerReferences"][0]["kind"] != "Benchmark" or (owner, scope) in scopes
            assert owner in server.uids and ours and not scope.endswith("work"), f"{meta['name']} has leaked"

    def _watch(self, plural, old, new):
        if new is None:
            return
        if (
            plural == "configmaps"
            and old is None
            and controller_uid(new)
            and SCOPE in new["metadata"]["labels"]
        ):
            self._recorded(new)
        elif plural == "datacaches":
            for entry in new["status"].get("entries", ()):
                if entry["phase"] == "Ready" and not entry["shared"]:
                    for name in filter(None, map(entry["source"].get, ("volume", "snapshot"))):
                        self._whole(name)
        elif plural == "benchmarks" and _held(new) and not _held(old):
            self._admitted(new)

    def _recorded(self, record):
        data, run = record.get("data", {}), run_of(record)
        if "seed" in data and record["metadata"]["ownerReferences"][0]["kind"] == "Benchmark":
            self._hold(run not in self._parameters, "a run has stored its parameters twice")
            self._parameters[run] = {
                "name": record["metadata"]["name"],
                "values": json.loads(data["parameters.json"]),
            }
        result = json.loads(data.get("result.json", "{}"))
        if "rounds" in result and result["phase"] == "Succeeded":
            self._hold(
                result["workerParameters"] == self._parameters[run]["values"], "a result has other parameters"
            )
            for planned, measured in zip(result["plan"]["rounds"], result["rounds"], strict=True):
                exact = "txNumber" not in planned or planned["txNumber"] == measured["succeeded"]
                self._hold(exact, "a round's count is not exact")

    def _admitted(self, body):
        meta, group = body["metadata"], _held(body).get("group")
        self._hold(group == body["spec"].get("exclusiveGroup"), "a run was admitted to another group")
        self._groups[meta["uid"], f"run-{body['status']['run']}"] = group and (meta["namespace"], group)
        holders = [each for each in self._server.all("benchmarks") if _held(each)]
        groups = [(each["metadata"]["namespace"], _held(each).get("group")) for each in holders]
        self._hold(not group or groups.count((meta["namespace"], group)) == 1, "a group has two holders")
        reserved = sum(_held(each)["workers"] for each in holders)
        self._hold(reserved <= (self._simulation.budget or reserved), "reservations over the budget")

    def _whole(self, name):
        data = self.data[name]
        self._hold(data == WHOLE, f"partial data: {data}")

    def _hold(self, holds, otherwise):
        """Raising here would only fail one pass, which the loop would try again."""
        if not holds:
            self._simulation.broken.append(otherwise)


def _held(body):
    admission = body["status"].get("admission", {}) if body else {}
    return admission if admission.get("state") == "Admitted" else None
