"""One manifest sends the same bytes, whether or not an API server has sorted its keys."""

import json

import pytest

from paceline_sdk.testing import run_workload
from tests.unit.sdk.http.test_journey import shop, travel  # noqa: F401 (shop is a fixture)

WRITTEN = {"user": "a", "password": "$(operation.index)", "Z": ["2", "1"]}
LISTED = [{name: value} for name, value in WRITTEN.items()]


def test_a_journey_sends_every_mapping_in_sorted_order(shop):  # noqa: F811
    steps = [
        {"url": "/", "query": WRITTEN, "form": WRITTEN, "headers": {"X-B": "1", "X-A": "2"}},
        {"url": "/", "body": {"b": [WRITTEN], "a": 1}},
    ]
    for each in (steps, json.loads(json.dumps(steps, sort_keys=True))):
        travel(shop, *each)
    sent = [(each.target, each.headers.items(), each.body) for each in shop.heard]
    assert sent[:2] == sent[2:]
    assert sent[0][::2] == ("/?Z=2&Z=1&password=0&user=a", b"Z=2&Z=1&password=0&user=a")


def test_a_list_fixes_the_order_of_a_steps_query_and_form(shop):  # noqa: F811
    travel(shop, {"url": "/", "query": LISTED, "form": LISTED})
    assert shop.heard[0].target.encode() == b"/?" + shop.heard[0].body == b"/?user=a&password=0&Z=2&Z=1"


@pytest.mark.parametrize(
    ("form", "sent"), [(WRITTEN, b"Z=2&Z=1&password=0&user=a"), (LISTED, b"user=a&password=0&Z=2&Z=1")]
)
def test_a_requests_form_is_sorted_unless_it_is_a_list(shop, form, sent):  # noqa: F811
    run_workload("paceline_sdk.http:Request", {"url": shop.url, "form": form})
    assert shop.heard[0].body == sent
