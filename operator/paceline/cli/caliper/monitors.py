"""Converts Caliper's Prometheus monitor to `spec.monitors`.

Its key is `monitor` up to 0.3, then `monitors`.
"""

import contextlib
import re
from urllib.parse import unquote

from paceline.api import limits
from paceline.api.base import Json
from paceline.api.figure_names import is_builtin
from paceline.api.spec.monitors import Auth, Monitors, Query
from paceline.api.units import parse_duration
from paceline.api.validation import Invalid, validate
from paceline.cli.caliper.promql import ending_in_code
from paceline.cli.caliper.series_filters import UNNAMED, SeriesFilter, drop_filter, read_ignore, read_include
from paceline.cli.caliper.settings import Setting, int_if_whole
from paceline.cli.caliper.skeletons import words_of

_ONLY_PROMETHEUS = "only a Prometheus monitor carries over; a result has the workers' own CPU and memory"
_STATISTICS = {"avg": "mean", "min": "min", "max": "max"}
_PASSWORD_VARIABLE = "PROMETHEUS_PASSWORD"


def convert_monitors(root: Setting) -> Json:
    """A monitor that cannot be converted is dropped, since the rounds are useful without it."""
    converted: Json = {}
    for options in (*_since_0_4(root["monitors"]), *_before_0_4(root["monitor"])):
        if converted:
            options.drop("a Benchmark asks one Prometheus")
        elif monitors := _prometheus(options):
            converted = {"monitors": monitors}
    return converted


def _since_0_4(monitors: Setting) -> list[Setting]:
    monitors["transaction"].drop("a run shows its own progress, and the operator serves live figures")
    found = []
    for monitor in monitors["resource"].items():
        if monitor["module"].text() == "prometheus" and monitor["options"].given:
            found.append(monitor["options"])
        else:
            monitor.drop(f"{monitor['module'].text()}: {_ONLY_PROMETHEUS}")
    return found


def _before_0_4(monitor: Setting) -> list[Setting]:
    kinds = [kind.text() for kind in monitor["type"].items()]
    if "prometheus" not in kinds or not monitor["prometheus"].given:
        monitor.drop(f"{', '.join(kinds) or 'no type'}: {_ONLY_PROMETHEUS}")
        return []
    for kind in monitor["type"].items():
        if kind.text() != "prometheus":
            kind.drop(f"{kind.text()}: {_ONLY_PROMETHEUS}")
    for key in ("docker", "process", "interval"):
        monitor[key].drop(_ONLY_PROMETHEUS)
    return [monitor["prometheus"]]


def _prometheus(options: Setting) -> Json | None:
    metrics = options["metrics"]
    options["push_url"].drop("nothing is pushed: Prometheus scrapes the operator")
    options["charting"].drop("the report draws its own charts")
    options["interval"].drop("Prometheus is asked after each round")
    if metrics["queries"].given or metrics["include"].is_list:
        listed = [(query["name"].text(), query) for query in metrics["queries"].items()]
        series = read_include(metrics["include"])
        drop_filter(metrics["ignore"], "Caliper does not read it since 0.4")
    else:
        listed = list(metrics["include"].entries())
        series = read_ignore(metrics["ignore"])
    for _, surplus in listed[limits.MONITORS :]:
        surplus.drop(f"a Benchmark has at most {limits.MONITORS} queries")
    queries: list[Json] = []
    steps = []
    for title, written in listed[: limits.MONITORS]:
        if query := _query(title, written, {each["name"] for each in queries}, series):
            queries.append(query)
            steps.append(written["step"])
    monitors = {**_address(options["url"]), **_common_step(steps), "queries": queries}
    try:
        validate(Monitors, monitors)
    except Invalid as error:
        options.drop(str(error) if queries else "it has no query")
        return None
    options.changed(
        "is now spec.monitors: a worker asks, so on a cluster the url must be one that pods reach"
    )
    return monitors


def _address(written: Setting) -> Json:
    """A Benchmark's spec is stored with its runs, so a password in the URL is replaced with a variable."""
    text = written.text()
    parts = re.fullmatch(r"([a-z]+://)?(.*)@(.*)", text, flags=re.DOTALL)
    address: Json = {"url": (f"{parts[1] or ''}{parts[3]}" if parts else text).replace("$(", "$$(")}
    if parts is None:
        return address
    user, _, password = parts[2].partition(":")
    auth = {"username": unquote(user), "passwordEnv": _PASSWORD_VARIABLE}
    # Without a password, the user's name may be a token.
    with contextlib.suppress(Invalid):
        if password and validate(Auth, auth):
            written.changed(
                f"its password is left out: export it as {_PASSWORD_VARIABLE}, "
                "or on a cluster set that from a Secret in monitors.pod.env"
            )
            return address | {"auth": auth}
    written.changed("its credentials are left out: name them in monitors.auth")
    return address


def _query(title: str, written: Setting, taken: set[str], series: SeriesFilter | None) -> Json | None:
    titled = re.fullmatch(r"(.*)\(([^()]{1,20})\) *", title[:200])
    stem = "_".join(words_of(titled[1] if titled else title))[:50] or "query"
    stem = stem if stem[0].isalpha() and not is_builtin(stem) else f"query_{stem}"
    names = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 2)))
    name = next(name for name in names if name not in taken)
    text = _expression(name, written, series)
    if text is None:
        return None
    query = {"name": name, "query": text} | ({"unit": titled[2]} if titled else {})
    try:
        validate(Query, query)
    except Invalid as error:
        written.drop(str(error))
        return None
    if name != title:
        written.changed(f"{title!r:.80} is now {name}, a name that thresholds can use")
    written["label"].drop("a series is known by all its labels")
    statistic = _STATISTICS.get(written["statistic"].text())
    written["statistic"].drop(
        f"the result has min, mean and max: this one is {name}.{statistic}"
        if statistic
        else "the result has min, mean and max; for a total, use increase(COUNTER[$(round.duration)])"
    )
    return query


def _expression(name: str, written: Setting, series: SeriesFilter | None) -> str | None:
    """The query's text with the filter and the multiplier in it. None if the query is dropped."""
    text, factor = written["query"].text().strip(), written["multiplier"].number()
    if text and series:
        label = written["label"].node.value
        selected = series.applied_to(text, "" if isinstance(label, dict | list) else written["label"].text())
        if selected is None:
            written.drop(
                f"Caliper reports none of its series: without a label they are named {UNNAMED}, "
                f"which {series.written.place[-1]} leaves out. Give it a label that its series have"
            )
            return None
        if len(_finished(selected, factor)) > limits.QUERY_LENGTH:
            drop_filter(series.written, f"with it, {name} would be over {limits.QUERY_LENGTH} characters")
        elif selected != text:
            series.written.changed("is now a part of the queries, where it tests each query's label")
            text = selected
    if text and factor and factor != 1:
        written["multiplier"].changed("is now a part of the query")
    return _finished(text, factor)


def _finished(text: str, factor: float | None) -> str:
    """The multiplier comes after the filter, which may test the metric's name: a product has none."""
    if text and factor and factor != 1:
        text = f"({ending_in_code(text)}) * {factor}"
    return text.replace("$(", "$$(")


def _common_step(steps: list[Setting]) -> Json:
    seconds = []
    for step in (step for step in steps if step.given):
        try:
            seconds.append((step, parse_duration(step.value())))
        except ValueError as error:
            step.drop(str(error))
    least = int_if_whole(min((length for _, length in seconds), default=0))
    for step, length in seconds:
        if length != least:
            step.changed(f"all queries have one step, which is the shortest: {least}")
    return {"step": least} if seconds else {}
