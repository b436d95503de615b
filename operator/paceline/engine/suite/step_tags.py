"""The tags of a suite's Benchmarks: the suite's own, together with those of its template."""

from paceline.api.base import Json, Model
from paceline.api.spec.suite import SuiteSpec
from paceline.api.spec.tags import Tags
from paceline.api.spec.variants import TEMPLATE
from paceline.api.validation import Invalid, Problem, validate


class _Tagged(Model):
    tags: Tags


def with_suite_tags(suite: SuiteSpec, body: Json) -> Json:
    """`body` is a variant's spec. The suite's tags are added after expansion, so they stay as written."""
    return body | {"tags": (body.get("tags") or {}) | suite.tags} if suite.tags else body


def check_step_tags(suite: SuiteSpec, own: dict[str, str] | None) -> None:
    """Raises Invalid if a variant's own tags do not go together with the suite's."""
    if not (own and suite.tags):
        return
    for key in sorted(own.keys() & suite.tags.keys()):
        raise Invalid(Problem((*TEMPLATE, "tags", key), "is a tag of the suite too: leave one out"))
    try:
        validate(_Tagged, {"tags": own | suite.tags})
    except Invalid as error:
        problem = f"together with the suite's tags, this {error.problems[0].message}"
        raise Invalid(Problem((*TEMPLATE, "tags"), problem)) from None
