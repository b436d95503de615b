"""The shell steps of the GitHub Actions examples, run by bash as a runner would run them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from junitparser import JUnitXml

from tests.support.manifests import EXAMPLES, NOTHING, benchmark, data_cache, round_

WORKFLOW = yaml.safe_load((EXAMPLES / "gitops/github-actions/benchmark.yml").read_text())
HISTORY = yaml.safe_load((EXAMPLES / "gitops/github-actions/history.yml").read_text())
FAILING = NOTHING.replace("pass", "operation.index % 2 and operation.fail('wrong')")


def failed_steps(local, workflow=WORKFLOW, **more):
    variables = local.environment | workflow["env"] | more
    variables |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{variables['PATH']}",
        "GITHUB_STEP_SUMMARY": "summary.md",
        "LIMITS": "errorRate=0% succeeded=0%",  # the example's own depend on the machine's speed
    }
    failed = []
    (job,) = workflow["jobs"].values()
    for step in job["steps"]:
        if step.get("run", "pip").startswith("pip") or (failed and "if" not in step):
            continue
        if subprocess.run(["bash", "-e", "-c", step["run"]], cwd=local.folder, env=variables).returncode:
            failed.append(step["name"])
    return failed


@pytest.mark.parametrize(
    ("base", "new", "failed"),
    [(FAILING, NOTHING, []), (NOTHING, FAILING, ["Compare"])],
    ids=["mended", "worse"],
)
def test_only_a_regression_fails_the_job_and_the_reports_are_written_either_way(local, base, new, failed):
    threshold = "succeeded >= 5" if failed else "failed == 0"
    for side, source in {"base": base, "new": new}.items():
        manifest = benchmark(round_(txNumber=10, thresholds=[threshold]), files={"work.py": source})
        local.write(f"{side}/{WORKFLOW['env']['MANIFEST']}", json.dumps(manifest))

    assert failed_steps(local) == failed
    assert "errorRate" in (local.folder / "summary.md").read_text()
    assert threshold in [case.name for each in JUnitXml.fromfile(local.folder / "junit.xml") for case in each]
    assert (local.folder / "report.html").exists()
    own = [f"--max-regression={limit}" for limit in WORKFLOW["env"]["LIMITS"].split()]
    assert local.cli("compare", "new.json", "new.json", "-o", "json", *own).passed()["gates"]


def history_job(local, stores, commit, seconds, **more):
    """A job with a home of its own. Its system under test is a file that says how long it took."""
    local.write("system", f"{seconds}\n")
    metric = {"name": "seconds", "regex": r"([\d.]+)", "better": "lower"}
    manifests = [
        data_cache(generator={"command": ["sh", "-c", 'echo rows >"$0/rows"', "$(cache.path)"]}),
        benchmark(
            {"label": "read", "command": ["cat", str(local.folder / "system")], "metrics": [metric]},
            name=HISTORY["env"]["NAME"],
            caches=[{"name": "data"}],
        ),
    ]
    local.write(HISTORY["env"]["MANIFEST"], "\n---\n".join(map(json.dumps, manifests)))
    local.write("summary.md", "")
    own = {
        "PACELINE_HOME": str(local.folder / f"home-{commit}"),
        "GITHUB_SHA": commit,
        "GITHUB_REF_NAME": "main",
    }
    failed = failed_steps(local, HISTORY, **stores | own | {"BASELINE_FROM": ""} | more)
    result = json.loads((local.folder / "result.json").read_text())
    assert result["run"] == 1
    return failed, result["caches"][0]["source"], (local.folder / "summary.md").read_text()


def test_a_first_job_says_that_it_has_too_few_runs_to_judge(local, tmp_path):
    stores = {name: (tmp_path / name).as_uri() for name in ("PACELINE_ARCHIVE", "CACHES")}
    failed, source, summary = history_job(local, stores, "c0", 1.5)
    assert (failed, source, "Too few runs" in summary) == ([], "generated", True)
    assert "commit=c0" in (local.folder / "history.html").read_text()


@pytest.mark.slow
def test_jobs_with_fresh_homes_share_their_data_and_one_history_that_names_the_bad_commit(local, s3):
    stores = s3.variables | {"PACELINE_ARCHIVE": f"{s3.url}/results", "CACHES": f"{s3.url}/caches"}
    times = [1.50, 1.52, 1.49, 1.51, 1.48, 1.50, 2.5, 2.4]
    failed, sources, summaries = zip(
        *(history_job(local, stores, f"c{at}", seconds) for at, seconds in enumerate(times)), strict=True
    )
    assert failed == ([],) * 6 + (["Judge"],) * 2
    assert sources == ("generated", *["remote"] * 7)
    assert "Passed" in summaries[5]
    assert all(re.search(r"worse since run 1 \(.*commit=c6", each) for each in summaries[6:])
    assert "changed" not in summaries[-1]
    assert history_job(local, stores, "c8", 2.5, BASELINE_FROM="commit=c6")[0] == []
