"""Imported queries against a real Prometheus. Node applies Caliper's rule to the original queries' series."""

import json
import random
import shutil
import subprocess
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from paceline.api.references import bind_text
from paceline.cli.caliper.monitors import convert_monitors
from paceline.cli.caliper.settings import ImportLog, Setting
from paceline.cli.manifests.yaml_reader import parse
from tests.support.caliper_files import current, older
from tests.support.loopback import free_ports
from tests.support.waiting import eventually

NOW = 1_700_000_000
NAMES = [
    *("peer0.org1", "peer0xorg1", "my-peer", "Peer", "dev-cc", "couch", "grafana", "grafana2", "unknown", ""),
    *('a"b', "a\\b", "$(a.b)", "a#b", "é", "a b", "a{,2}", "[a]", "a", "aa", "ab", "b-", "p", "1", "010"),
]
QUERIES = [
    "mem",
    "mem{}",
    'mem{zone="a",}',
    '{__name__=~"mem|cpu"}',
    'mem{name!="}#", # not {this}\n} # nor (this',
    'mem{name!="$(a.b)"}',
    "mem offset 1m",
    'sum(rate(cpu{name=~".+"}[2m])) by (name)',
    "max by (zone, name) (cpu)",
    "sum(mem)",
    "sum by (zone) (mem)",
    "sum without (zone) (mem)",
    "sum(mem) by (name) / sum(cpu) by (name)",
    "sum by (name) (mem) / on() group_left sum(mem)",
    "rate(cpu[2m]) / rate(mem[2m])",
    "mem > 20 or cpu # either",
    "topk(3, mem)",
    'label_replace(mem, "name", "peer-$1", "name", "(a.*)")',
    'absent(nothing{name="peer"})',
    "vector(1)",
    "time",
    "time() - 1e3 > bool -Inf",
    "2 * scalar(sum(mem{name='a'})) # mem",
    "scalar(sum(mem)) * mem",
]
FILTERS = [
    {"include": ["dev-.*", "couch", "peer"]},
    {"include": ["^peer0\\.", "a$", "^mem"]},
    {"include": ["know", "^a|b$"]},
    {"include": ["^a*$"]},
    {"include": ['"', "\\\\", "\\$(.a)", "a$(b.c)?", "#", "\\u00e9", 1]},
    {"include": [".*"]},
    {"include": []},
    {"ignore": ["grafana", "peer0.org1", "$(a.b)", 'a"b', "a\\b", "[a]", "mem", "", 1]},
    {"ignore": ["unknown", "a"]},
    {"ignore": []},
]
RULE = """
const reported = ({filter, names}) => {
  if (filter.ignore) return names.map(name => !filter.ignore.includes(name));
  try {
    const patterns = filter.include.map(each => new RegExp(each));
    return names.map(name => patterns.some(each => each.test(name)));
  } catch { return null; }
};
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map(reported)));
"""


@pytest.fixture(scope="module")
def series_of(tmp_path_factory):
    for program in ("prometheus", "promtool", "node"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    folder = tmp_path_factory.mktemp("prometheus")
    samples = [
        f'{metric}{{name={json.dumps(name, ensure_ascii=False)},zone="{zone}"}} {value} {NOW - 30 * age}\n'
        for metric in ("mem", "cpu", "time")
        for number, name in enumerate(NAMES)
        for share, zone in enumerate("ab")
        for age in (4, 3, 2, 1, 0)
        for value in [(2 * number + share + 1) * (5 - age)]
    ]
    (folder / "samples").write_text("".join(samples) + "# EOF\n", encoding="utf-8")
    (folder / "prometheus.yml").write_text("{}")
    load = ["promtool", "tsdb", "create-blocks-from", "openmetrics", "samples", "data"]
    subprocess.run(load, cwd=folder, check=True, capture_output=True)
    address = f"127.0.0.1:{free_ports(1)[0]}"
    opener = build_opener(ProxyHandler({}))

    def ask(query):
        form = urlencode({"query": query, "start": NOW - 30, "end": NOW, "step": 30}).encode()
        try:
            with opener.open(f"http://{address}/api/v1/query_range", form, timeout=30) as response:
                return json.load(response)["data"]["result"]
        except HTTPError as error:
            assert error.code == 503, (query, error.read())
            raise

    def is_ready():
        try:
            return ask("mem")
        except OSError:
            return False

    paths = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command = ["prometheus", *paths, f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(is_ready, timeout=60)
            yield ask
        finally:
            server.kill()


def by_calipers_rule(cases):
    """For each filter, label and result: the series that Caliper reports, or None for an invalid pattern."""
    asked = [
        {"filter": filter_, "names": [each["metric"].get(label) or "unknown" for each in result]}
        for filter_, label, result in cases
    ]
    answer = subprocess.run(["node", "-e", RULE], input=json.dumps(asked), text=True, capture_output=True)
    return [
        None if kept is None else [each for each, keep in zip(result, kept, strict=True) if keep]
        for (_, _, result), kept in zip(cases, json.loads(answer.stdout), strict=True)
    ]


def file_with(filter_, **query):
    options = {"url": "http://prometheus:9090"}
    if "ignore" in filter_:
        options["metrics"] = filter_ | {"include": {"q": query}}
        return older(monitor={"type": ["prometheus"], "prometheus": options})
    options["metrics"] = filter_ | {"queries": [{"name": "q", **query}]}
    return current(monitors={"resource": [{"module": "prometheus", "options": options}]})


def converted(filter_, **query):
    """The query as a worker sends it, or None if it is dropped. Then why the filter is dropped, if it is."""
    root = Setting(parse(json.dumps(file_with(filter_, **query))).documents[0], (), ImportLog())
    spec = convert_monitors(root)
    lost = [note for note in root.import_log.notes if note.kind == "dropped" and note.place[-1] in filter_]
    text = spec and bind_text(spec["monitors"]["queries"][0]["query"], None, environment=False).fill(str)
    return text or None, "".join(note.message for note in lost)


@pytest.mark.parametrize("label", ["name", "__name__", None])
def test_a_query_gives_exactly_the_series_and_values_that_caliper_reports(series_of, label):
    originals = {query: series_of(query) for query in QUERIES}
    assert all(originals.values())
    cases = [(filter_, query) for filter_ in FILTERS for query in QUERIES]
    wanted = by_calipers_rule([(filter_, label, originals[query]) for filter_, query in cases])
    for (filter_, query), series in zip(cases, wanted, strict=True):
        text, lost = converted(filter_, query=query, label=label)
        assert not lost
        assert (series_of(text) if text else []) == series, (filter_, text)


def test_a_multiplier_scales_the_series_that_pass_a_filter_on_the_metrics_name(series_of):
    text, _ = converted({"include": ["me"]}, query="mem or cpu # both", label="__name__", multiplier=0.5)
    assert series_of(text) == series_of("mem / 2")


def test_any_pattern_selects_what_it_does_in_javascript_or_is_dropped_with_a_reason(series_of):
    pieces = [
        *"aaabbpn1é.-^$|*+?()[]{}, ",
        *("(a|b)", "(?:a", "(?<x>a)", "(?i)", "[^", "[a-c]", "[^a]", "[\\d-a]", "[[:alpha:]]", "[b-a]", "[]"),
        *("{2}", "{01,}", "{,2}", "{0,1}", "{2,1}", "\\b", "\\B", "\\w", "\\W", "\\d", "\\s", "\\S", "\\."),
        *("\\p", "\\A", "\\z", "\\x61", "\\x6", "\\u0062", "\\cJ", "\\-", "\\\\", "\\[", "[\\b]", "\\"),
    ]
    rng = random.Random(1)
    filters = [{"include": ["".join(rng.choices(pieces, k=rng.randint(1, 4)))]} for _ in range(500)]
    query = 'mem{zone="a"}'
    original = series_of(query)
    wanted = by_calipers_rule([(filter_, "name", original) for filter_ in filters])
    assert sum(0 < len(series or ()) < len(original) for series in wanted) > 50
    for filter_, series in zip(filters, wanted, strict=True):
        text, lost = converted(filter_, query=query, label="name")
        if series is None:
            assert (text, "is not a regular expression" in lost) == (query, True), filter_
        else:
            assert (lost, series_of(text)) == ("", series), (filter_, text)


def test_any_composition_of_queries_is_filtered_as_a_whole(series_of):
    forms = [
        *("sum by (name) ({})", "max({}) by (zone,name)", "avg({}) by (zone)", "count({})", "({})", "-{}"),
        *("{} # by (name)\n", "{} * 2", "{} * scalar(sum({}))", "{} or {}", "vector(scalar({}))", "abs({})"),
    ]
    selectors = ["mem", "mem { }", "mem{name!=`)#`}", "mem{name!='\\'}'}", "rate(mem{zone='a'}[2m])"]
    rng = random.Random(2)

    def query(depth):
        return rng.choice(forms).format(query(depth - 1), query(0)) if depth else rng.choice(selectors)

    cases = [
        (rng.choice(FILTERS), rng.choice(["{}"] * 4 + ["1 + scalar({})"]).format(query(rng.randint(1, 2))))
        for _ in range(150)
    ]
    wanted = by_calipers_rule([(filter_, "name", series_of(text)) for filter_, text in cases])
    for (filter_, original), series in zip(cases, wanted, strict=True):
        text, _ = converted(filter_, query=original, label="name")
        got = series_of(text) if text else []
        assert [each["metric"] for each in got] == [each["metric"] for each in series], (filter_, text)


def test_the_usual_query_only_gains_a_matcher(imported):
    query = 'sum(rate(cpu{name=~".+"}[1m])) by (name)'
    made = imported(file_with({"include": ["dev-.*", "peer"]}, query=query, label="name"))
    (only,) = made.spec["monitors"]["queries"]
    assert only["query"] == 'sum(rate(cpu{name=~".+", name=~"(?s).*(dev-.*|peer).*"}[1m])) by (name)'
    assert "monitors.resource[0].options.metrics.include" in made.changed - made.dropped


@pytest.mark.parametrize(
    ("filter_", "why"),
    [
        ({"include": ["a", "peer(?!0)"]}, "'peer(?!0)' has a lookahead"),
        ({"include": ["(?<=a)b"]}, "lookbehind"),
        ({"include": ["(a)\\1"]}, "backreference"),
        ({"include": ["(a{40}){40}"]}, "over 1000 times"),
        ({"include": ["\\ud83d"]}, "beyond U+FFFF"),
        ({"include": ["*"]}, "is not a regular expression"),
        ({"include": ["(" * 1500 + ")" * 1500]}, "nested too deeply"),
        ({"include": [{"a": 1}]}, "is not text"),
        ({"include": "peer"}, "not a list"),
        ({"ignore": "peer"}, "not a list"),
        ({"ignore": ["a" * 4000]}, "over 4000 characters"),
    ],
)
def test_a_filter_that_cannot_be_kept_is_dropped_whole_with_the_reason(filter_, why):
    text, lost = converted(filter_, query="mem", label="name")
    assert text == "mem"
    assert why in lost


def test_a_query_of_which_caliper_reports_nothing_is_dropped_with_the_reason(imported):
    made = imported(file_with({"include": ["peer"]}, query="mem"))
    assert "monitors" not in made.spec
    assert any("named unknown, which include leaves out" in note["message"] for note in made.report["notes"])
