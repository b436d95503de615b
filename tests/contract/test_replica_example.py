"""examples/replica, on a real PostgreSQL and its standby."""

import pytest

from tests.support.manifests import EXAMPLES
from tests.support.programs import require


def members(buffers, deposits):
    """What the watch publishes of both members at a round's start."""
    return {
        name: {"standby": name == "replica", "buffers": buffers, "deposits": deposits}
        for name in ("primary", "replica")
    }


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_replica_streams_in_every_clone_and_a_restart_changes_the_buffers_but_not_the_rows(backend):
    require(backend, "postgres", "initdb", "pg_basebackup", "psql")
    settings = [
        f"workers.image={backend.image('paceline-postgres-example')}",
        f"datacache:parameters.image={backend.image('postgres')}",
        "datacache:parameters.rows=5000",
    ]
    for label in ("large", "small"):
        # The example's bound on the lag would make this a timed test.
        untimed = '["failed == 0", "lag.max < 10m"]'
        settings += [f"rounds[{label}].txDuration=2s", f"rounds[{label}].thresholds={untimed}"]

    for hit in (False, True):
        example = EXAMPLES / "replica" / "benchmark.yaml"
        result = backend.run(example, *(f"--set={each}" for each in settings)).passed()
        assert result["caches"][0]["hit"] is hit
        large, small = result["rounds"]
        (deposits, before), (_, after) = large["scenarios"], small["scenarios"]
        assert deposits["succeeded"] > 0
        assert large["outputs"] == [{}, members("256MB", 0)]
        assert small["outputs"] == [{}, members("16MB", deposits["succeeded"])]
        # An operation of the watch succeeds only once the replica shows a new write.
        for watch in (before, after):
            (lag,) = watch["ownMetrics"]
            assert watch["succeeded"] > 0 and lag["name"] == "lag"
            assert 0 < lag["figures"]["min"] <= lag["figures"]["max"]
    assert backend.cache_status("replica")["attempts"] == 1
