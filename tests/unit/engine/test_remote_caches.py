"""The engine's part of remote caches, simulated. `promises.py` checks that no partial data is used."""

import asyncio
import itertools
import json

import pytest

from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.validation import Invalid, validate
from paceline.engine.cache.recipes import resolve
from paceline.engine.core.errors import Failure
from tests.support.manifests import benchmark, data_cache, round_
from tests.unit.engine.replicated import Replicated, cached, on_cache
from tests.unit.engine.simulation import STORM, Simulation

REMOTE = {"url": "s3://bucket/caches", "push": True}
STORAGE = {"size": "1Mi", "storageClassName": "class"}
RUN = benchmark(round_(), caches=[{"name": "files"}])
SECRET = {"envFrom": [{"secretRef": {"name": "login"}}]}


def files(name="files", **spec):
    return data_cache(name, **{"generator": {"module": "fill"}, "storage": STORAGE, "remote": REMOTE} | spec)


async def run_in(simulation, namespace, *manifests):
    """Returns the result's first cache."""
    for manifest in manifests:
        simulation.apply(manifest, namespace)
    await simulation.until(lambda: simulation.status("bench", namespace).get("resultRecord"))
    record = simulation.server.get(
        "configmaps", namespace, simulation.status("bench", namespace)["resultRecord"]
    )
    result = json.loads(record["data"]["result.json"])
    assert result["reason"] == "Passed", result["message"]
    return result["caches"][0]


def outcome(cache):
    return cache["source"], *(each["reason"] for each in cache["remoteWarnings"] or ())


def damage(store, member=0):
    (entry,) = store.entries.values()
    store.damaged.add((entry["upload"], member))


def through(simulation, manifests, *before_each):
    """Runs once in a new namespace after each of `before_each`, and gives the outcomes."""
    outcomes = []

    async def story():
        for number, prepare in enumerate(before_each):
            prepare(simulation.nodes.store)
            outcomes.append(outcome(await run_in(simulation, f"space-{number}", *manifests)))

    simulation.run(story)
    return outcomes


def nothing(store):
    pass


REPAIRED = [("generated",), ("generated", "RemotePullFailed"), ("remote",)]


@pytest.mark.parametrize("stride", [90, pytest.param(1, marks=[pytest.mark.slow, pytest.mark.timeout(1800)])])
def test_a_crash_after_any_write_of_a_push_a_repair_or_a_pull_changes_nothing(stride):
    for number in itertools.count(stride, stride):
        simulation = Simulation()
        simulation.crash_after = number
        assert through(simulation, [files(), RUN], nothing, damage, nothing) == REPAIRED, number
        assert simulation.nodes.store.calls == ["pull", "push", "pull", "push", "pull"], number
        if len(simulation.writes) < number:
            break


@pytest.mark.parametrize("seed", [0, *(pytest.param(each, marks=pytest.mark.slow) for each in range(1, 8))])
def test_one_damaged_member_spoils_the_entry_and_a_push_repairs_it_amid_faults(seed):
    simulation, manifests = Replicated(seed=seed, weather=STORM), [cached(remote=REMOTE), on_cache()]
    assert through(simulation, manifests, nothing, lambda store: damage(store, 2), nothing) == REPAIRED


def test_members_that_pulled_two_uploads_are_not_used_together():
    simulation = Replicated()

    def replace_in_mid_pull(store):
        pull = store.pull

        async def changed(job, pod, assignment):
            return await pull(job, pod, assignment) | {"upload": str(assignment["remote"]["member"])}

        store.pull = changed

    outcomes = through(simulation, [cached(remote=REMOTE), on_cache()], nothing, replace_in_mid_pull)
    assert outcomes == REPAIRED[:2]


def test_an_entry_that_another_image_loaded_is_not_pulled():
    def relabel(store):
        (((key, image), entry),) = store.entries.items()
        assert image == "sha256:1"
        store.entries = {(key, "sha256:other"): entry}

    manifests = [cached(replicas=1, remote=REMOTE), on_cache()]
    assert through(Replicated(), manifests, nothing, relabel) == [("generated",)] * 2


def test_a_store_that_fails_costs_two_warnings_and_no_second_volume():
    simulation = Replicated()
    simulation.nodes.store.failure = "the store is full"
    assert through(simulation, [files(), RUN], nothing) == [
        ("generated", "RemotePullFailed", "RemotePushFailed")
    ]
    assert simulation.status("files", "space-0", "datacaches")["attempts"] == 1
    events = {(each["involvedObject"]["kind"], each["reason"]) for each in simulation.events}
    assert events >= {
        *itertools.product(("Benchmark", "DataCache"), ("RemotePullFailed", "RemotePushFailed"))
    }


@pytest.mark.parametrize(("verb", "reason"), [("pull", "RemotePullFailed"), ("push", "RemotePushFailed")])
def test_a_transfer_whose_pod_dies_fails_no_run(verb, reason):
    simulation = Simulation()
    store, calls = simulation.nodes.store, {"pull": 3, "push": 2}[verb]
    store.seconds = 30

    async def kill():
        await simulation.until(lambda: len(store.calls) == calls)
        simulation.nodes.kill(
            *(each for each in simulation.server.all("pods") if verb in each["metadata"]["name"])
        )

    outcomes = through(simulation, [files(), RUN], lambda _: simulation.spawn(kill()), nothing)
    assert outcomes[verb == "pull"] == ("generated", reason)


def test_a_transfer_may_take_longer_than_the_start_timeout():
    simulation = Simulation()
    simulation.nodes.store.seconds = 200
    assert through(simulation, [files(startTimeout="60s"), RUN], nothing, nothing) == [
        ("generated",),
        ("remote",),
    ]


def test_without_push_the_store_is_only_read():
    simulation = Simulation()
    through(simulation, [files(remote={"url": REMOTE["url"]}), RUN], nothing)
    assert simulation.nodes.store.calls == ["pull"]


def test_a_pull_does_not_fill_the_inputs():
    simulation, manifests = Simulation(), [files("raw", remote=None), files(inputs=[{"name": "raw"}]), RUN]
    assert through(simulation, manifests, nothing, nothing)[1] == ("remote",)
    assert [simulation.status("raw", f"space-{each}", "datacaches")["attempts"] for each in (0, 1)] == [1, 0]


def test_max_age_counts_from_when_the_data_was_generated_and_not_from_the_pull():
    simulation, manifests = Simulation(), [files(retention={"maxAge": "1000s"}), RUN]

    async def story():
        await run_in(simulation, "one", *manifests)
        await asyncio.sleep(700)
        assert outcome(await run_in(simulation, "two", *manifests)) == ("remote",)
        await asyncio.sleep(400)
        assert simulation.status("files", "two", "datacaches")["entries"] == []
        assert outcome(await run_in(simulation, "three", *manifests)) == ("generated",)
        assert outcome(await run_in(simulation, "four", *manifests)) == ("remote",)

    simulation.run(story)


def test_a_folder_that_no_pod_mounts_is_not_taken_for_a_store():
    simulation = Simulation()
    outcomes = through(simulation, [files(remote=REMOTE | {"url": "file:///tmp/caches"}), RUN], nothing)
    assert (outcomes, simulation.nodes.store.calls) == (
        [("generated", "RemotePullFailed", "RemotePushFailed")],
        [],
    )


def test_only_the_built_in_tasks_get_the_credentials():
    simulation, seen = Simulation(), set()
    began = simulation.promises.began

    def note(job, pod, assignment):
        seen.update(
            (assignment["kind"], each["image"]) for each in pod["spec"]["containers"] if each["envFrom"]
        )
        began(job, pod, assignment)

    simulation.promises.began = note
    recipe = files(generator={"module": "fill", "image": "mine"}, remote=REMOTE | {"pod": SECRET})
    through(simulation, [recipe, RUN], nothing)
    assert seen == {("pull", "paceline"), ("push", "paceline")}


def spec_of(**fields):
    return validate(DataCacheSpec, files(**fields)["spec"], "spec")


def test_remote_is_not_part_of_the_key():
    remotes = None, REMOTE, REMOTE | {"scope": "a", "pod": SECRET}
    assert len({resolve({"a": spec_of(remote=each)}, "a", {}).key for each in remotes}) == 1


@pytest.mark.parametrize(
    ("generator", "field"),
    [
        ({"pod": SECRET}, "pod.envFrom"),
        ({"pod": {"env": [{"name": "A", "valueFrom": {"configMapKeyRef": {}}}]}}, "pod.env[0]"),
        (
            {"pod": {"volumes": [{"name": "a", "emptyDir": {}}, {"name": "b", "projected": {}}]}},
            "pod.volumes[1]",
        ),
        ({"filesFrom": "code"}, "filesFrom"),
    ],
)
def test_a_recipe_that_uses_a_secret_or_a_config_map_needs_a_scope(generator, field):
    generator = generator | {"module": "fill"}
    with pytest.raises(Invalid) as raised:
        spec_of(generator=generator)
    assert f"spec.remote.scope: is needed: spec.generator.{field} " in str(raised.value)
    assert spec_of(generator=generator, remote=REMOTE | {"scope": "team"}).remote.scope == "team"


def test_a_recipe_whose_input_uses_a_secret_needs_a_scope():
    raw = spec_of(generator={"module": "fill", "pod": SECRET}, remote=None)
    with pytest.raises(Failure, match=r"needs a remote\.scope: .* of its input raw"):
        resolve({"raw": raw, "a": spec_of(inputs=[{"name": "raw"}])}, "a", {})


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"remote": {"url": "s3://id:hunter2@bucket"}}, "spec.remote.url"),
        (
            {"remote": REMOTE | {"pod": {"securityContext": {"runAsUser": 1}}}},
            "spec.remote.pod.securityContext",
        ),
        ({"mode": "Shared", "generator": None}, "spec.remote"),
    ],
)
def test_a_remote_that_cannot_work_is_refused(fields, place):
    with pytest.raises(Invalid, match=f"{place}: ") as raised:
        spec_of(**fields)
    assert "hunter2" not in str(raised.value)
