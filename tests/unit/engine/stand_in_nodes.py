"""A stand-in for Kubernetes' controllers and for the workers in its pods, which talk to the real mailbox."""

import asyncio
import contextlib
import json
from datetime import UTC, datetime
from functools import partial

from paceline.api.protocol.report import Report
from paceline.coordinator.caller import Caller, Refused
from paceline.engine.core.state import ObjectRef
from paceline.kube.resources.metadata import SYSTEM
from paceline.kube.resources.pod_template import GATE, INDEX, MAIN
from paceline_sdk.shared.links import OWN_VOLUME
from tests.unit.engine.calls import get_assignment, post_report
from tests.unit.engine.stand_in_api_server import controller_uid, ended
from tests.unit.engine.stand_in_members import StandInMember, StandInSupervisor, command_of, supervisor_option
from tests.unit.engine.stand_in_store import StandInStore
from tests.unit.engine.virtual_time import Clock
from tests.unit.results.sample_measurements import measurement


def _terminated(code):
    return {
        "terminated": {
            "exitCode": code,
            "finishedAt": datetime.fromtimestamp(int(Clock.time()), UTC).isoformat(),
        }
    }


class StandInNodes:
    def __init__(self, simulation):
        self._simulation = simulation
        self._server = simulation.server
        self._promises = simulation.promises
        self._processes = {}
        self.start_time = lambda pod: 0
        """How much longer this pod takes to start."""
        self.place = lambda job, index: "node"
        """The node that this worker of this Job is given."""
        self.status_lag = lambda pod: 0
        """How much later the kubelet tells of this pod's changes."""
        self.is_bad_clone = lambda pod: False
        """Whether a volume that this pod checks differs from its manifest."""
        self.exit_on_stop = lambda pod: 0
        self.stop_time = 0.5
        """How long a member takes to end after an event's `stop`."""
        self.recovery_time = 1
        """How long a member that its supervisor has started again takes to be ready."""
        self.pull_time = lambda pod: 0
        """How long after its gate this pod's program starts."""
        self.store = StandInStore(self._promises)
        self._gates = {}
        self._server.watchers.append(self._react)

    def kill(self, pod):
        self._end(pod, 137)

    def _react(self, plural, old, new):
        spawn = self._simulation.spawn
        if new is None:
            spawn(self._collect(old["metadata"]["uid"]))
        elif old is None:
            if controller_uid(new) and controller_uid(new) not in self._server.uids:
                spawn(self._collect(controller_uid(new)))
            if plural == "jobs":
                spawn(self._start_pods(new))
            elif plural == "volumesnapshots":
                spawn(self._take_snapshot(new))
        elif "deletionTimestamp" in new["metadata"].keys() - old["metadata"].keys():
            spawn(self._terminate(new) if plural == "pods" else self._finalize(plural, new))
        elif plural == "pods" and new["spec"].get("activeDeadlineSeconds") == 1 and not ended(new):
            spawn(self._stop(new))

    async def _pause(self, longest, *purpose):
        await asyncio.sleep(self._simulation.dice(*purpose).uniform(0.01, longest))

    def _dependents(self, uid):
        return [
            (plural, each)
            for plural, bodies in self._server.objects.items()
            for each in bodies.values()
            if controller_uid(each) == uid
        ]

    async def _collect(self, uid):
        await self._pause(1, "collect", uid)
        for plural, body in self._dependents(uid):
            self._server.delete(plural, body)

    async def _finalize(self, plural, owner):
        while self._dependents(owner["metadata"]["uid"]):
            await self._collect(owner["metadata"]["uid"])
        self._server.remove(plural, owner)

    async def _terminate(self, pod):
        """It goes on working for some of its grace period."""
        await self._pause(5, "terminate", pod["metadata"]["uid"])
        self._end(pod, 143)
        self._server.remove("pods", pod)

    async def _stop(self, pod):
        await self._pause(1, "stop", pod["metadata"]["uid"])
        self._end(pod, self.exit_on_stop(pod))

    async def _take_snapshot(self, snapshot):
        await self._pause(0.5, "snapshot")
        data, meta = self._promises.data, snapshot["metadata"]
        data[meta["name"]] = list(data[snapshot["spec"]["source"]["persistentVolumeClaimName"]])
        self._server.update("volumesnapshots", snapshot, status={"readyToUse": True})

    async def _start_pods(self, job):
        meta, template = job["metadata"], job["spec"]["template"]
        await self._pause(0.3, "job", meta["uid"])
        live = self._server.current("jobs", job)
        for index in range(
            job["spec"]["completions"] if live and "deletionTimestamp" not in live["metadata"] else 0
        ):
            own = {
                "name": f"{meta['name']}-{index}-{meta['uid']}",
                "annotations": {INDEX: str(index)},
                "ownerReferences": [
                    {"kind": "Job", "name": meta["name"], "uid": meta["uid"], "controller": True}
                ],
            }
            spec = template["spec"] | {"nodeName": self.place(job, index)}
            body = {"metadata": template["metadata"] | own, "spec": spec}
            pod = self._server.create("pods", meta["namespace"], body)
            self._promises.members.created(job, pod)
            self._processes[pod["metadata"]["uid"]] = self._simulation.spawn(self._live(job, pod, index))

    def _set(self, pod, phase, state):
        main = {"name": MAIN, "state": state, "started": True, "imageID": "image@sha256:1"}
        status = {"phase": phase, "containerStatuses": [main]}
        if opened := self._gates.get(pod["metadata"]["uid"]):
            status["initContainerStatuses"] = [{"name": GATE, "state": opened}]
        tell = partial(self._server.update, "pods", pod, status=status)
        if lag := self.status_lag(pod):
            asyncio.get_running_loop().call_later(lag, tell)
        else:
            tell()

    def _end(self, pod, code):
        if process := self._processes.pop(pod["metadata"]["uid"], None):
            process.cancel()
        self._promises.left(pod)
        live = self._server.current("pods", pod)
        if live and not ended(live):
            self._set(pod, "Failed" if code else "Succeeded", _terminated(code))

    async def _live(self, job, pod, index):
        meta, (owner,) = job["metadata"], job["metadata"]["ownerReferences"]
        ref = ObjectRef(owner["kind"], meta["namespace"], owner["name"])
        caller = Caller(ref, meta["name"], meta["uid"], index, pod["metadata"]["uid"], "/home")
        await self._pause(0.5, "start", caller.uid)
        await asyncio.sleep(self.start_time(pod))
        if "initContainers" not in pod["spec"]:
            self._set(pod, "Running", {"running": {}})
        try:
            await self._work(job, pod, caller)
        except Refused:
            return self._end(pod, 1)
        await self._pause(2, "exit", caller.uid)
        return self._end(pod, 0)

    async def _work(self, job, pod, caller):
        assignment = await self._simulation.call(lambda broker: get_assignment(broker, caller))
        self._promises.began(job, pod, assignment)
        kind, result = assignment["kind"], {}
        if any(volume["key"] for volume in assignment["volumes"]) and self.is_bad_clone(pod):
            error = {"reason": "BadClone", "message": "it differs from its manifest"}
            return await self._report(caller, ("stored",), state="failed", error=error)
        if kind in ("round", "gate"):
            answer = await self._report(caller, ("start", "stop", "stored"), state="ready")
            is_event = "-event-" in job["metadata"]["name"]
            if is_event and answer["order"] == "start":
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(answer["startAt"] - Clock.time()):
                        answer = await self._report(caller, ("stop", "stored"), state="running")
            if answer["order"] != "start":
                return await self._report(caller, ("stored",), state="done")
            await asyncio.sleep(answer["startAt"] - Clock.time())
            self._promises.measured(job, pod, assignment)
        if kind == "gate":
            self._gates[caller.uid] = _terminated(0)
            if pull_time := self.pull_time(pod):
                self._set(pod, "Pending", {"waiting": {"reason": "PodInitializing"}})
                await asyncio.sleep(pull_time)
            self._set(pod, "Running", {"running": {}})
            self._promises.members.started(pod)
            fills = any(volume["name"] == OWN_VOLUME for volume in assignment["volumes"])
            for part in ("first half", "second half") if fills else ():
                self._promises.write(pod, part)
            if SYSTEM in job["metadata"]["labels"]:
                return await self._serve(job, pod, caller)
            if is_event:
                return await self._run_event(job, pod, caller, assignment, answer["startAt"])
            command = command_of(pod)
            return await asyncio.sleep(float(command[1]) if command[:1] == ["sleep"] else 1)
        if kind == "round":
            result = await self._measure(caller, assignment | {"startAt": answer["startAt"]})
        elif kind == "prepare":
            # Each attempt draws another value, so a second one that counted would show.
            drawn = self._simulation.dice("prepare", caller.uid).getrandbits(64)
            result = {"parameters": json.dumps(json.loads(assignment["parameters"]) | {"drawn": drawn})}
        elif kind == "setup":
            result = {
                "workerArguments": f"made by {job['metadata']['name'][:-9]} for {assignment['workers']}"
            }
        elif kind == "generate" and not assignment["generator"]["system"]:
            self._promises.write(pod, "first half")
            await self._simulation.call(lambda broker: post_report(broker, caller, Report(state="working")))
            await self._pause(6, "generate", caller.uid)
            self._promises.write(pod, "second half")
        elif kind == "monitors":
            await self._simulation.call(lambda broker: post_report(broker, caller, Report(state="working")))
            await asyncio.sleep(assignment["monitors"]["wait"])
            result = {"answers": [{"mean": 0.5}] * len(assignment["monitors"]["queries"])}
        elif kind in ("pull", "push"):
            await self._simulation.call(lambda broker: post_report(broker, caller, Report(state="working")))
            result = await getattr(self.store, kind)(job, pod, assignment)
        elif kind == "archive":
            result = {"archived": [run["number"] for run in assignment["runs"]]}
        elif kind == "seal":
            self._promises.members.sealed(job)
            self._promises.write(pod, "manifest")
            result = {"manifest": json.dumps(assignment["seal"]["manifest"] | {"content": {"bytes": 10}})}
        return await self._report(caller, ("stored",), state="done", result=result)

    async def _serve(self, job, pod, caller):
        if stop_timeout := supervisor_option(pod, "stop-timeout"):
            note = partial(self._promises.members.acted, job, pod)
            member = StandInMember(note, self.stop_time, self.recovery_time)
            await StandInSupervisor(self._simulation, caller, member, float(stop_timeout)).run()
        await asyncio.Event().wait()

    async def _run_event(self, job, pod, caller, assignment, due):
        """`sleep SECONDS`, `echo TEXT` or `false`."""
        (program, *words), begin = command_of(pod), max(Clock.time() - due, 0)
        self._promises.members.acted(job, pod, "command")
        await asyncio.sleep(float(words[0]) if program == "sleep" else 0.05)
        self._server.logs.setdefault(caller.uid, f"{' '.join(words)}\n".encode())
        if program == "false" or "helper" not in assignment:
            return self._end(pod, int(program == "false"))
        self._set(pod, "Running", _terminated(0))
        span = {"begin": begin, "end": Clock.time() - due}
        return await self._report(caller, ("stored",), state="done", result=span)

    async def _measure(self, caller, assignment):
        """A round takes its txDuration, or `seconds` from its arguments, or 1. Each operation takes
        `milliseconds`, or 1.

        Besides its share, each worker has as many operations as `failing` says that fail. It reports
        `soFar` as its figures for abortOn.
        """
        arguments = assignment["round"]["arguments"]
        duration = assignment["round"].get("txDuration")
        count = 10 if duration else assignment["round"]["txNumber"]
        share = range(assignment["index"], count, assignment["total"])
        timed = {"length": round(duration), "startAt": assignment["startAt"]} if duration else {}
        progress = {"soFar": arguments["soFar"]} if "soFar" in arguments else None
        try:
            async with asyncio.timeout(duration or arguments.get("seconds", 1)):
                await self._report(caller, ("stop", "stored"), state="running", progress=progress)
            share = share[: len(share) // 2]
        except TimeoutError:
            pass
        latencies = [arguments.get("milliseconds", 1)] * len(share)
        return measurement(latencies, arguments.get("failing", 0), **timed)

    async def _report(self, caller, until, **fields):
        answer = {"order": None}
        while answer["order"] not in until:
            report = Report(seen=answer["order"], wait=10, **fields)
            answer = await self._simulation.call(
                lambda broker, report=report: post_report(broker, caller, report)
            )
        return answer
