"""Reads which series of a query Caliper reports, and says the same with PromQL's matchers.

Caliper names each series of a result by the value of the query's `label`, or `unknown` if it has none. Since
0.4 it reports a series if a pattern of `include` matches anywhere in that name. Before, it reported a series
unless the name was in `ignore`.
"""

import re
from dataclasses import dataclass

from paceline.cli.caliper.patterns import Untranslatable, literal, to_re2
from paceline.cli.caliper.promql import Matcher, filtered, is_scalar
from paceline.cli.caliper.settings import Setting

UNNAMED = "unknown"
_ANY_NAME = {"", ".*", ".+", "^.*$", "^.+$"}


@dataclass(frozen=True)
class SeriesFilter:
    """One `include` or `ignore`, as tests of a label's value."""

    written: Setting
    tests: list[tuple[str, bool]]
    """The pattern of each matcher that a series must pass, and whether that matcher is negated."""
    keeps_unnamed: bool

    def applied_to(self, query: str, label: str) -> str | None:
        """The query for just the series that Caliper reports, or None if there can be none."""
        if not label or is_scalar(query):
            return query if self.keeps_unnamed else None
        for pattern, negated in self.tests:
            query = filtered(query, Matcher(label, pattern, negated))
        return query


def read_include(written: Setting) -> SeriesFilter | None:
    """None if there is no filter, or if it is dropped. Some of its patterns alone would lose series."""
    if not _is_list(written):
        return None
    patterns = []
    for item in (each.value() for each in written.items()):
        try:
            if type(item) not in (str, int):
                raise Untranslatable("is not text")
            patterns.append(to_re2(str(item)))
        except Untranslatable as why:
            drop_filter(written, f"{item!r:.60} {why}")
            return None
    if _ANY_NAME.intersection(patterns):
        return SeriesFilter(written, [], keeps_unnamed=True)
    either = "|".join(patterns) if patterns else to_re2("[]")
    try:
        compiled = re.compile(either, re.ASCII)
    except RecursionError:
        drop_filter(written, "its groups are nested too deeply")
        return None
    # PromQL matches the whole value, and takes a missing label for an empty one.
    anywhere = f"(?s).*({either}).*"
    if compiled.search(UNNAMED):
        return SeriesFilter(written, [(f"{anywhere}|", False)], keeps_unnamed=True)
    # Unlike RE2, Python finds no \B in an empty text.
    may_match_empty = compiled.search("") or r"\B" in either
    tests = [(anywhere, False), ("", True)] if may_match_empty else [(anywhere, False)]
    return SeriesFilter(written, tests, keeps_unnamed=False)


def read_ignore(written: Setting) -> SeriesFilter | None:
    """None if there is no filter, or if it is dropped."""
    if not _is_list(written):
        return None
    # Caliper compares without converting, so a number equals no name. No name is empty either.
    names = [name for name in written.value() if isinstance(name, str) and name]
    patterns = [*map(literal, names), *([""] if UNNAMED in names else [])]
    return SeriesFilter(written, [("|".join(patterns), True)] if names else [], UNNAMED not in names)


def drop_filter(written: Setting, why: str) -> None:
    written.drop(f'{why}, so every series counts: select in the query, as in {{name=~"peer.*"}}')


def _is_list(written: Setting) -> bool:
    if not written.is_list:
        drop_filter(written, "it is not a list")
    return written.is_list
