"""Every format that can list artifacts does, and their names stay text."""

import csv
import io
import json
from xml.etree import ElementTree

from paceline.api.results.artifacts import Artifact, DroppedArtifacts
from paceline.api.results.records import RunResult
from paceline.api.results.round import RoundResult
from paceline.reports.formats import RESULT_FORMATS

NAME = "<img src=x>[a](b)\x1b[2J"
RESULT = RunResult(
    name="bench",
    run=3,
    phase="Failed",
    reason="CommandFailed",
    message="it exited with 1",
    rounds=[RoundResult(label="load", workers=2)],
    artifacts=[
        Artifact(round=label, worker=1, name=NAME, size=1500, sha256="ab" * 32, record="record")
        for label in ("load", "failed")
    ],
    dropped_artifacts=[DroppedArtifacts(round="failed", count=1, message=f"{NAME} was not kept")],
)


def shown(format_):
    RESULT_FORMATS[format_](RESULT, stream := io.StringIO())
    return stream.getvalue()


def test_the_table_and_markdown_name_the_files_of_a_round_without_figures_too():
    table, markdown = shown("table"), shown("markdown")
    assert r"failed: kept <img src=x>[a](b)\x1b[2J (worker 1, 1.5 kB)" in table
    assert r"failed: kept \<img src=x\>\[a\](b)" in markdown
    for text in (table, markdown):
        assert (
            "was not kept" in text and "paceline artifacts bench/3 --out DIR" in text and "\x1b" not in text
        )


def test_the_page_lists_each_file_with_its_digest_and_warns_of_the_dropped():
    page = shown("html")
    assert "<img" not in page and "\x1b" not in page
    assert (page.count("&lt;img src=x&gt;"), page.count("ab" * 32)) == (3, 2)
    assert "ArtifactsDropped" in page


def test_the_formats_for_programs_have_the_files_or_their_totals():
    assert json.loads(shown("json"))["artifacts"][1] == {
        "round": "failed", "worker": 1, "name": NAME, "size": 1500, "sha256": "ab" * 32, "record": "record",
    }  # fmt: skip
    properties = {
        each.get("name"): each.get("value")
        for each in ElementTree.fromstring(shown("junit")).iter("property")
    }
    assert (
        properties[r"artifact:failed/worker-1/<img src=x>[a](b)\x1b[2J"] == f"1500 bytes, sha256:{'ab' * 32}"
    )
    (row,) = csv.DictReader(io.StringIO(shown("csv")))
    assert (row["artifacts.files"], row["artifacts.bytes"]) == ("1", "1500")
