"""The line of settings under the heading of a round or a scenario."""

import shlex
from collections.abc import Iterator

from paceline.api.base import Json
from paceline.api.results.round import RoundResult
from paceline.reports.html import round_charts
from paceline.reports.quantities import format_span
from paceline.reports.summary import logs_summary
from paceline.reports.text import one_line, shortened

_FORMS = {int: ",", float: ",.12g"}


def scenario_plan(round_plan: Json, name: str) -> Json:
    """A scenario's part of the plan, with the warm-up that it inherits."""
    listed = round_plan.get("scenarios")
    own = (each for each in listed if isinstance(each, dict)) if isinstance(listed, list) else ()
    return {"trim": round_plan.get("trim")} | next((each for each in own if each.get("name") == name), {})


def settings_of(round_: RoundResult, plan: Json) -> Iterator[tuple[str, str]]:
    yield (
        "workers",
        f"{round_.workers:,}" + (f", {round_.workers_per_pod} in a pod" if round_.workers_per_pod else ""),
    )
    if isinstance(workload := plan.get("workload"), dict):
        yield "workload", str(workload.get("module"))
    if isinstance(command := plan.get("command"), list):
        yield "command", shortened(one_line(shlex.join(map(str, command))), 120)
    if isinstance(rate := plan.get("rateControl"), dict):
        options = rate.get("opts")
        numbers = options.items() if isinstance(options, dict) else ()
        shown = [f"{name} {value:{form}}" for name, value in numbers if (form := _FORMS.get(type(value)))]
        yield "rate", ", ".join([str(rate.get("type")), *shown])
    yield from _users(plan)
    if delay := round_charts.start_after(round_):
        yield "starts after", format_span(delay)
    if round_.logs:
        yield "latency logs", logs_summary(round_.logs)
    if round_.has_operations:
        yield "measured", format_span(round_.duration)
    if plan.get("trim") and (seconds := round_charts.warm_up(round_) - delay) > 0:
        yield "warm-up", format_span(seconds)
    if isinstance(conditions := plan.get("abortOn"), list) and conditions:
        yield "aborts on", shortened(one_line(", ".join(map(str, conditions))), 120)


def _users(plan: Json) -> Iterator[tuple[str, str]]:
    if isinstance(users := plan.get("users"), int):
        yield "users", f"{users:,}"
    if isinstance(ramp_up := plan.get("rampUp"), int | float):
        yield "ramp-up", format_span(ramp_up)
    if isinstance(think_time := plan.get("thinkTime"), dict):
        bounds = (format_span(each) for each in think_time.values() if isinstance(each, int | float))
        yield "think time", " to ".join(dict.fromkeys(bounds))
