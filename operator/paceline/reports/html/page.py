"""Rendering a template into one page that runs no script and can make no request."""

import base64
import hashlib
import json
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from importlib import resources
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from paceline.api.base import RELEASE
from paceline.api.spec.tags import tags_in_words
from paceline.reports import quantities
from paceline.reports.text import printable

# Masking is slow, and charts repeat the same few texts thousands of times.
_printable = lru_cache(maxsize=4096)(printable)


def render_page(template: str, more_styles: Sequence[str] = (), **values: Any) -> str:
    """Render a template, which must extend page.html and may import parts.html and charts.html."""
    styles = "".join(
        (resources.files(__package__) / "templates" / name).read_text("utf-8")
        for name in ("page.css", "charts.css", *more_styles)
    )
    digest = base64.b64encode(hashlib.sha256(styles.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    return (
        _environment()
        .get_template(template)
        .render(values, styles=Markup(styles), policy=policy, release=RELEASE)
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "bytes": quantities.format_bytes,
        "cores": quantities.format_cores,
        "grouped": "{:,}".format,
        "instant": quantities.format_instant,
        "json": partial(json.dumps, ensure_ascii=False),
        "percent": lambda share: f"{round(share * 100, 2):g}%",
        "span": quantities.format_span,
        "tags": tags_in_words,
    }
    return environment


def _finalize(value: object) -> object:
    return _printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
