"""A suite's table and its groups, through the CLI."""

import pytest

from tests.support.manifests import round_, suite

MIXED = """
    from paceline_sdk import Workload

    class Mixed(Workload):
        def submit(self, operation):
            operation.name = self.arguments["name"] if operation.index % 4 else "insert"
            if operation.name == "scan" and operation.index == 1:
                raise RuntimeError("out of order")
"""


@pytest.mark.slow_on_cluster
def test_each_group_is_ranked_alone_and_the_table_has_each_operation(backend):
    backend.write("work.py", MIXED)
    mixed = round_(arguments={"name": "$(matrix.mix)"}, txNumber=40)
    result = backend.run(suite(mixed, matrix={"mix": ["read", "scan"]}, groupBy=["mix"])).passed()
    assert [(each["group"], each["rank"]) for each in result["variants"]] == [
        ("mix=read", 1),
        ("mix=scan", 1),
    ]
    counts = [
        {row["operation"]: (row["succeeded"], row["failed"]) for row in each["figures"]}
        for each in result["variants"]
    ]
    assert counts == [
        {None: (40, 0), "insert": (10, 0), "read": (30, 0)},
        {None: (39, 1), "insert": (10, 0), "scan": (29, 1)},
    ]
    assert all(row["latency"]["p95"] > 0 for each in result["variants"] for row in each["figures"])
