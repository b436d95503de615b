"""Rewrites a PromQL query so that it returns only the series whose label passes a test."""

import json
import re
from dataclasses import dataclass

_STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*'|`[^`]*`|#[^\r\n]*""", re.DOTALL)
_SCALAR_WORDS = {"inf", "nan", "bool", "atan2"}
_LABEL = r"[A-Za-z_][A-Za-z0-9_]*"
_SELECTOR = re.compile(r"\s*([A-Za-z_:][\w:]*)\s*(\{[^{}]*\})?\s*")
_OVER_RANGE = re.compile(
    r"\s*(?:i?rate|i?delta|increase|(?:sum|avg|min|max)_over_time)\s*\(([^\[\]]*)\[\w+\]\s*\)\s*"
)
_AGGREGATIONS = (
    re.compile(r"\s*(?:sum|avg|min|max|count)\s+by\s*\((?P<labels>[\w\s,]*)\)\s*\((?P<of>.*)\)\s*", re.S),
    re.compile(r"\s*(?:sum|avg|min|max|count)\s*\((?P<of>.*)\)\s*by\s*\((?P<labels>[\w\s,]*)\)\s*", re.S),
)
_MARK = "__matched"  # Prometheus reserves names that start with __, so no scraped series has this label


@dataclass(frozen=True)
class Matcher:
    """PromQL's `label=~pattern`, or `label!~pattern` if negated. A missing label counts as empty."""

    label: str
    pattern: str
    negated: bool = False


def ending_in_code(query: str) -> str:
    """The query, ready for text to follow it: a comment runs to the end of its line."""
    return f"{query}\n" if "#" in query else query


def is_scalar(query: str) -> bool:
    """Whether the query gives a plain number, which has no labels and which `label_replace` refuses."""
    depth = 0  # of parentheses, counted only inside the functions that give a number
    for token in re.findall(r"(?:scalar|time|pi)\s*\(|[\w:.]+|[(){]", _masked(query)):
        if depth:
            depth += token.endswith("(") - (token == ")")
        elif token != "(" and token.endswith("("):
            depth = 1
        elif token[0] not in "().0123456789" and token.lower() not in _SCALAR_WORDS:
            return False
    return True


def filtered(query: str, matcher: Matcher) -> str:
    """The matcher goes into the query's selector where that is known to give the same series."""
    selector = _only_selector(_masked(query), matcher.label)
    return _in_selector(query, selector, matcher) if selector else _around(query, matcher)


def _masked(query: str) -> str:
    """The query with blanks for its comments and quotes for its strings, so that positions stay the same."""
    return _STRING_OR_COMMENT.sub(lambda found: (" " if found[0][0] == "#" else '"') * len(found[0]), query)


def _only_selector(code: str, label: str) -> re.Match[str] | None:
    """The selector in `sum by (label) (rate(selector[1m]))` and the like, with or without either call."""
    if label == "__name__" or not re.fullmatch(_LABEL, label):
        return None
    span = 0, len(code)
    for form in _AGGREGATIONS:
        if (found := form.fullmatch(code)) and label in re.findall(r"\w+", found["labels"]):
            span = found.span("of")
    if found := _OVER_RANGE.fullmatch(code, *span):
        span = found.span(1)
    return _SELECTOR.fullmatch(code, *span)


def _in_selector(query: str, selector: re.Match[str], matcher: Matcher) -> str:
    written = f"{matcher.label}{'!~' if matcher.negated else '=~'}{_quoted(matcher.pattern)}"
    if selector[2]:
        before = selector[2][:-1].rstrip()
        at = selector.start(2) + len(before)
        written = {"{": "", ",": " "}.get(before[-1], ", ") + written
    else:
        at, written = selector.end(1), f"{{{written}}}"
    return query[:at] + written + query[at:]


def _around(query: str, matcher: Matcher) -> str:
    """PromQL has no filter for a result. So this marks the matching series, and joins on the mark.

    `vector(0)` has no labels, so it pairs with exactly the series that have no mark.
    """
    test = f"{_quoted(matcher.label)}, {_quoted(matcher.pattern)}"
    marked = f'label_replace({ending_in_code(query)}, "{_MARK}", "yes", {test})'
    if matcher.negated:
        return f"{marked} and on({_MARK}) vector(0)"
    return f'label_replace({marked} unless on({_MARK}) vector(0), "{_MARK}", "", "", "")'


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
