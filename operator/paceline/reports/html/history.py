"""The page of a history."""

from itertools import groupby

from paceline.api.results.history import Change, History
from paceline.api.spec.tags import tags_in_words
from paceline.reports.history import wording
from paceline.reports.html.history_charts import Timeline
from paceline.reports.html.page import render_page
from paceline.results.history.changes import reference_of
from paceline.results.history.series import title_of

MOST_CHARTS = 200
# These are for the whole page, whose size they mostly decide.
_TOOLTIPS = 1800
_RUNS_IN_A_TABLE = 100
_OPEN_FIGURES = 8


def history_page(history: History, report_options: str = "") -> str:
    """`report_options` are those with which `paceline report` finds the runs' archive."""
    changes: dict[str, list[Change]] = {}
    for change in history.changes:
        changes.setdefault(title_of(change), []).append(change)
    regressed = {title_of(each): each for each in history.gate.regressions} if history.gate else {}
    for title, regression in regressed.items():
        # A regression of the last few runs is not yet a change point.
        if all(each.position < regression.position for each in changes.setdefault(title, [])):
            changes[title].append(regression)
    titles = [title_of(each) for each in history.series]
    drawn = set(sorted(titles, key=lambda each: (each not in regressed, each not in changes))[:MOST_CHARTS])
    series = [each for each in history.series if title_of(each) in drawn]
    timeline = Timeline(history.runs, max(_TOOLTIPS // max(len(series), 1), 1))
    rounds = [
        (variant, label, [(timeline.chart(it, own := changes.get(title_of(it), [])), own) for it in figures])
        for (variant, label), figures in groupby(series, lambda each: (each.variant, each.round))
    ]
    newest_first = list(enumerate(history.runs))[::-1]
    return render_page(
        "history.html",
        more_styles=["history.css"],
        history=history,
        words=wording,
        title_of=title_of,
        reference_of=reference_of,
        tags_in_words=tags_in_words,
        report_options=report_options,
        open_figures=_OPEN_FIGURES,
        rounds=rounds,
        anchors={title_of(each): f"figure-{at + 1}" for at, each in enumerate(series)},
        left_out=len(titles) - len(series),
        tables=[
            newest_first[at : at + _RUNS_IN_A_TABLE] for at in range(0, len(newest_first), _RUNS_IN_A_TABLE)
        ],
    )
