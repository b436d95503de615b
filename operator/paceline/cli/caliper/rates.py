"""Converts the rate controllers of every Caliper version. Per-worker options become totals for the round."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic.alias_generators import to_camel

from paceline.api.base import Json
from paceline.api.fields import suggestion
from paceline.api.spec.rates import OPTIONS
from paceline.cli.caliper.settings import Setting, int_if_whole
from paceline.cli.caliper.skeletons import Skeletons
from paceline_sdk.shared.caliper import is_javascript

_NUMBERS = {
    "fixed-rate": ("tps",),
    "fixed-load": ("transactionLoad", "startTps"),
    "fixed-feedback-rate": ("tps", "transactionLoad", "sleepTime"),
    "linear-rate": ("startingTps", "finishingTps"),
    "maximum-rate": ("tps", "step", "sampleInterval"),
    "replay-rate": ("defaultSleepTime",),
}
_KNOWN = {*OPTIONS, "fixed-backlog"} - {"poisson-rate"}
# Since 0.4, Caliper reads these with parseInt.
_WHOLE = {
    ("fixed-load", "transactionLoad"),
    ("fixed-load", "startTps"),
    ("fixed-feedback-rate", "tps"),
    ("maximum-rate", "sampleInterval"),
}
_BEHAVIOUR = {
    "fixed-feedback-rate": "it is always paced, never exceeds its load, and each pause is one sleepTime",
    "linear-rate": "the rate changes linearly, where in Caliper the pause does: the mean rate is higher",
    "maximum-rate": "it climbs by operations per second of the clock, not of summed latency",
}


@dataclass(frozen=True)
class Rates:
    """Converts the `rateControl` settings of one file."""

    workers: int
    skeletons: Skeletons | None
    """None if the JavaScript is kept."""
    earliest: bool
    """Whether the file is for Caliper 0.1 or 0.2."""

    def convert(self, control: Setting) -> Json:
        kind, opts = control["type"].text(), control["opts"]
        if kind not in _KNOWN:
            return self._custom(control["type"], opts)
        if kind in _BEHAVIOUR:
            control["type"].changed(f"{kind} behaves differently: {_BEHAVIOUR[kind]}")
        if kind == "fixed-backlog":
            control["type"].changed("fixed-backlog is now fixed-load")
            kind, converted = "fixed-load", self._backlog(opts)
        else:
            converted = self._numbers(kind, opts) | self._others(kind, opts)
        if opts.import_log.old:
            converted |= self._before_0_4(kind, opts, converted)
        load = converted.get("transactionLoad", 10)
        if "transactionLoad" in _NUMBERS.get(kind, ()) and 0 < load < self.workers:
            sending = f"{load} of the {self.workers} workers"
            opts.changed(f"only {sending} send, since the load is never exceeded; in Caliper all did")
        return {"type": kind} | ({"opts": converted} if converted else {})

    def _numbers(self, kind: str, opts: Setting) -> Json:
        converted: Json = {}
        for name in _NUMBERS.get(kind, ()):
            if (number := opts[name].number()) is None:
                continue
            if number == 0 and kind != "linear-rate":
                opts[name].drop("0 stands for the default in Caliper, and the default applies")
                continue
            converted[name] = number
            cut = name == "transactionLoad" or ((kind, name) in _WHOLE and not opts.import_log.old)
            if cut and number > 1 and number % 1:
                converted[name] = int(number)
                opts[name].changed(f"{number} is now {int(number)}: Caliper counts this in whole numbers")
        if kind in ("fixed-rate", "fixed-feedback-rate"):
            unpaced = converted.get("tps", 0 if opts.import_log.old else 1) <= 0
            if unpaced:
                raise opts["tps"].refusal("without a rate above 0 Caliper never paused: give one")
        return converted

    def _others(self, kind: str, opts: Setting) -> Json:
        converted: Json = {}
        for name in map(to_camel, OPTIONS[kind].model_fields):
            if name in _NUMBERS.get(kind, ()) or not (option := opts[name]).given:
                continue
            if name == "rateControllers":
                converted[name] = [self.convert(inner) for inner in option.items()]
            elif name == "rateController":
                converted[name] = self.convert(option)
            elif name == "weights":
                converted[name] = [weight.number() for weight in option.items()]
            elif name == "pathTemplate":
                converted[name] = self._trace(option)
            elif name.endswith("Format"):
                converted[name] = _trace_format(option)
            else:
                converted[name] = _flag(option)
        if converted.get("includeFailed") is False:
            opts["includeFailed"].changed("false now applies; Caliper counted failures all the same")
        return converted

    def _backlog(self, opts: Setting) -> Json:
        converted = {"transactionLoad": self._total_load(opts["unfinished_per_client"], 10)}
        if start := opts["startingTps"].number():
            opts["startingTps"].changed("is now startTps")
        elif (pause := opts["sleep_time"].number()) or self.earliest:
            start = int_if_whole(round(self.workers * 1000 / (pause or 100), 6))
            opts["sleep_time"].changed(
                f"a pause of {pause or 100} ms in each worker is now startTps: {start}"
            )
        else:
            start = 1
            opts["startingTps"].changed("the default of fixed-backlog is written out, as startTps: 1")
        return converted | {"startTps": start}

    def _before_0_4(self, kind: str, opts: Setting, converted: Json) -> Json:
        older: Json = {}
        if kind == "fixed-feedback-rate" and "transactionLoad" not in converted:
            older["transactionLoad"] = self._total_load(opts["unfinished_per_client"], 7000)
        if kind == "fixed-feedback-rate" and "sleepTime" not in converted:
            older["sleepTime"] = opts["sleep_time"].number() or 100
            if opts["sleep_time"].given:
                opts["sleep_time"].changed(f"is now sleepTime: {older['sleepTime']}")
        if kind == "replay-rate" and "defaultSleepTime" not in converted:
            older["defaultSleepTime"] = 20
            opts["defaultSleepTime"].changed("the default before Caliper 0.4 is written out: 20")
        return older

    def _total_load(self, each: Setting, default: int) -> float:
        given = int(each.number() or 0)
        total, origin = (given or default) * self.workers, given or f"the default of {default}"
        each.changed(f"{origin} in each of {self.workers} workers is now transactionLoad: {total}, a total")
        return total

    def _trace(self, template: Setting) -> str:
        path = template.text()
        if "$(" in path:
            raise template.refusal("a trace's name cannot hold $(: rename the trace")
        if ".." in path.split("/"):
            path = f"traces/{PurePosixPath(path).name}"
            template.changed(f"is now {path}, beside the manifest: move any trace to replay there")
        elif self.skeletons and not path.startswith("/"):
            template.changed(
                "starts at the manifest's folder, not the workspace: copy a trace to replay there"
            )
        if self.workers > 1 and "<C>" not in path.upper():
            template.changed(
                "without <C>, this trace is the whole round's, where in Caliper it was each worker's"
            )
        return path

    def _custom(self, kind: Setting, opts: Setting) -> Json:
        script = kind.text()
        if not script:
            raise kind.refusal("is required")
        if script == "pid-rate":
            raise kind.refusal("pid-rate left Caliper before 0.1: use fixed-load")
        if not {"/", "."} & set(script) and (hint := suggestion(script, _KNOWN, 0.8)):
            raise kind.refusal(f"{script!r:.80} is not a rate controller{hint}")
        options = {name: option.value() for name, option in opts.entries()}
        given = {"opts": options} if options else {}
        if self.skeletons is None:
            kind.changed("it runs as in Caliper, so a latency starts when its request is sent")
            return {"type": javascript_name(script)} | given
        skeleton, new = self.skeletons.of(script, "RateController")
        if new:
            kind.changed(f"the controller {script} is now {skeleton.path}")
        skeleton.passed(options)
        return {"type": skeleton.reference} | given


def javascript_name(script: str) -> str:
    """A package's name gets a slash, which tells it from a Python module's."""
    return script if is_javascript(script) else f"{script}/"


def _trace_format(option: Setting) -> str:
    if (name := option.text().upper()) in ("TEXT", "BIN_LE", "BIN_BE"):
        return name
    option.changed(f"{option.text()!r:.60} is now TEXT, which Caliper falls back to")
    return "TEXT"


def _flag(option: Setting) -> bool:
    value = option.value()
    if not isinstance(value, bool):
        option.changed(f"{value!r:.60} is now {str(bool(value)).lower()}, as JavaScript takes it")
    return bool(value)
