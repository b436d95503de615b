"""What must hold of members and events, judged by the pods and by what was done to them.

A pod is known as a member by its command, `member SYSTEM INDEX REPLICAS`, and not by the operator's labels.
"""

import json
from collections import Counter, defaultdict, namedtuple

from paceline.kube.resources.metadata import OWNER, SCOPE
from tests.unit.engine.stand_in_api_server import ended
from tests.unit.engine.stand_in_members import command_of
from tests.unit.engine.virtual_time import Clock

WHOLE = ["first half", "second half", "manifest"]
Member = namedtuple("Member", "run system index replicas")
Start = namedtuple("Start", "member round service claims command")
Act = namedtuple("Act", "what system index at")


def run_of(child):
    """The owner's UID, and the scope of the run or the fill."""
    labels = child["metadata"]["labels"]
    return labels[OWNER], labels[SCOPE].removesuffix("-work")


def clone_source(volume):
    return volume.get("ephemeral", {}).get("volumeClaimTemplate", {}).get("spec", {}).get("dataSource")


class MemberPromises:
    def __init__(self, server, data, hold):
        self.starts = []
        self.acts = []
        """What supervisors did to members, and the commands that events ran."""
        self._server, self._data, self._hold = server, data, hold
        self._members = {}
        """By the UID of each live pod."""
        self._writers = {}
        """The member of a fill that wrote each volume."""
        self._origins = {}
        """The volume from which each snapshot or clone was made."""
        self._cloned_from = {}
        self._plans = {}
        self._fired = defaultdict(Counter)
        server.watchers.append(self._watch)

    def created(self, job, pod):
        if (command := command_of(pod))[:1] == ["member"]:
            member = Member(run_of(job), command[1], int(command[2]), int(command[3]))
            self._hold(member not in dict(self._live()), f"{member} has two live pods")
            self._members[pod["metadata"]["uid"]] = member, pod

    def started(self, pod):
        """Its gate has opened."""
        if pod["metadata"]["uid"] not in self._members:
            return
        member, _ = self._members[pod["metadata"]["uid"]]
        live = dict(self._live())
        for peer in (member._replace(index=index) for index in range(member.replicas)):
            self._hold(
                peer in live and self._service(live[peer]), f"{member} starts before all have addresses"
            )
        mounted = [each for each in pod["spec"]["volumes"] if "persistentVolumeClaim" in each]
        own = [
            each["persistentVolumeClaim"] for each in mounted if not each["persistentVolumeClaim"]["readOnly"]
        ]
        if member.run not in self._plans:
            self._writers |= {each["claimName"]: member for each in own}
            return
        self._check_clones(member, pod)
        claims = [self._uid(pod, each["claimName"]) for each in own]
        start = Start(member, self._round(member.run), self._service(pod), claims, command_of(pod))
        if earlier := [each for each in self.starts if each.member == member and each.round < start.round]:
            self._check_restart(earlier[-1], start)
        self.starts.append(start)

    def sealed(self, job):
        self._hold(
            all(member.run != run_of(job) for member, _ in self._live()),
            "a member runs while a volume is sealed",
        )

    def acted(self, job, pod, what):
        """`what` is an action, something else that a supervisor does, or "command"."""
        run, (name, *words) = run_of(job), command_of(pod)
        system, index = (name, None) if what == "command" else (words[0], int(words[1]))
        self.acts.append(Act(what, system, index, Clock.time()))
        if what in ("kill", "stop", "pause", "command"):
            self._fired[run][self._round(run), what, system] += 1
            self._hold(self._fired[run] <= self._planned(run), f"{what} {system} has fired once too often")

    def check_end(self):
        assert not self._live(), "a member, which may be paused, has outlasted its run"

    def _live(self):
        pods = ((member, self._server.current("pods", pod)) for member, pod in self._members.values())
        return [(member, pod) for member, pod in pods if pod and not ended(pod)]

    def _service(self, pod):
        labels = pod["metadata"]["labels"].items()
        found = (each for each in self._server.all("services") if each["spec"]["selector"].items() <= labels)
        return next((each["metadata"]["uid"] for each in found), None)

    def _uid(self, pod, claim):
        found = self._server.get("persistentvolumeclaims", pod["metadata"]["namespace"], claim)
        return found and found["metadata"]["uid"]

    def _round(self, run):
        """The index of the round that is running or comes next."""
        owners = (each for each in self._server.all("benchmarks") if each["metadata"]["uid"] == run[0])
        ours = [each["status"] for each in owners if f"run-{each['status']['run']}" == run[1]]
        return len(ours[0]["rounds"]) if ours else max((key[0] for key in self._fired[run]), default=0)

    def _planned(self, run):
        planned = Counter()
        for index, round_ in enumerate(self._plans[run]["rounds"]):
            for event in round_.get("events", ()):
                chooser = event["member"] if isinstance(event.get("member"), dict) else {}
                if command := event.get("command") or chooser.get("command"):
                    planned[index, "command", command[0]] += 1
                if "action" in event:
                    planned[index, event["action"], event["system"]] += 1
        return planned

    def _check_restart(self, earlier, start):
        self._hold(start.service == earlier.service or not earlier.claims, "a member's address has changed")
        round_ = self._plans[start.member.run]["rounds"][start.round]
        if round_.get("reset") and start.member in self._cloned_from:
            self._hold(not {*start.claims} & {*earlier.claims}, "a reset has kept a member's claim")
        elif not round_.get("reset") or earlier.claims:
            same = start.claims and all(start.claims) and start.claims == earlier.claims
            self._hold(same, "a restart has not kept a member's claims")

    def _check_clones(self, member, pod):
        for volume in pod["spec"]["volumes"]:
            name = (clone_source(volume) or {}).get("name")
            name = name or volume.get("persistentVolumeClaim", {}).get("claimName")
            while name in self._origins:
                name = self._origins[name]
            if writer := self._writers.get(name):
                self._hold(writer.index == member.index, f"{member} has the data of member {writer.index}")
                self._hold(self._data[name] == WHOLE, f"{member} has partial data")
                self._cloned_from[member] = writer.run
        fills = {fill for each, fill in self._cloned_from.items() if each[:2] == member[:2]}
        self._hold(len(fills) <= 1, "a clone mixes two fills")

    def _watch(self, plural, old, new):
        if new is None:
            return
        name, spec = new["metadata"]["name"], new.get("spec", {})
        if plural == "volumesnapshots":
            self._origins[name] = spec["source"]["persistentVolumeClaimName"]
        elif plural == "persistentvolumeclaims" and "dataSource" in spec:
            self._origins[name] = spec["dataSource"]["name"]
        elif plural == "configmaps" and old is None:
            self._recorded(new)
        elif plural == "datacaches":
            before = _ready(old)
            for attempt, entry in _ready(new).items():
                if attempt not in before:
                    self._check_entry((new["metadata"]["uid"], f"entry-{attempt}"), entry)

    def _recorded(self, record):
        data, owners = record.get("data", {}), record["metadata"].get("ownerReferences", ())
        if [each["kind"] for each in owners] != ["Benchmark"]:
            return
        if "plan.json" in data:
            self._plans[run_of(record)] = json.loads(data["plan.json"])["spec"]
        if (
            json.loads(data.get("result.json", "{}")).get("phase") == "Succeeded"
            and run_of(record) in self._plans
        ):
            run = run_of(record)
            self._hold(self._fired[run] == self._planned(run), "a run has passed without all its events")

    def _check_entry(self, fill, entry):
        writers = {name: each for name, each in self._writers.items() if each.run == fill}
        needed = max((each.replicas for each in writers.values()), default=0)
        whole = [name for name in writers if self._data[name] == WHOLE]
        self._hold(len(whole) == needed, "an entry is Ready with only some members' volumes")
        if "snapshot" in entry["source"]:
            ready = (each for each in self._server.all("volumesnapshots") if each["status"].get("readyToUse"))
            taken = {self._origins[each["metadata"]["name"]] for each in ready}
            self._hold(taken >= writers.keys(), "an entry is Ready with only some members' snapshots")


def _ready(cache):
    entries = cache["status"].get("entries", ()) if cache else ()
    return {entry["attempt"]: entry for entry in entries if entry["phase"] == "Ready"}
