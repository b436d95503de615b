"""What the core workloads ask of a store. The keys and values here are those that YCSB's own code gives."""

import sys
from collections import Counter
from random import Random

import pytest
from scipy.stats import binomtest

from paceline_sdk import ycsb
from paceline_sdk.testing import TaskError, run_generator, run_workload

FIELDS = [f"field{number}" for number in range(10)]


class StandIn(ycsb.Store):
    """A store in memory that notes its calls. With `my.failing`, half of its inserts fail."""

    records, calls, random = {}, [], Random()

    def read(self, key, fields):
        self.calls.append(("read", key, fields))
        return self.records.get(key)

    def scan(self, key, count, fields):
        self.calls.append(("scan", key, count))
        return [self.records[key]] if key in self.records else []

    def update(self, key, values):
        self.calls.append(("update", key, values))
        return key in self.records

    def insert(self, key, values):
        if self.properties.get("my.failing") and self.random.random() < 0.5:
            raise ConnectionError("refused")
        assert self.records.setdefault(key, values) is values

    def delete(self, key):
        raise AssertionError("no core workload deletes")


class Incomplete(ycsb.Store):
    def read(self, key, fields): ...


class Async(StandIn):
    async def read(self, key, fields): ...


@pytest.fixture(autouse=True)
def empty_store(monkeypatch):
    monkeypatch.setitem(sys.modules, "stand_in", sys.modules[__name__])
    StandIn.records.clear()
    StandIn.calls.clear()
    StandIn.random.seed(1)


def load(workers=1, **parameters):
    """The `caches` of a round on this load."""
    parameters = {"store": "stand_in:StandIn", "recordcount": 1000} | parameters
    outputs = run_generator(ycsb.Load, None, parameters, workers=workers).outputs[0]
    return {"db": {"manifest": {"outputs": outputs}}}


def run(letter, caches, arguments=None, count=2000, **options):
    name = f"Workload{letter}" if letter else "CoreWorkload"
    return run_workload(getattr(ycsb, name), arguments, caches=caches, tx_number=count, **options)


def calls(kind, part=1):
    return [call[part] for call in StandIn.calls if call[0] == kind]


def test_the_records_have_ycsbs_keys_fields_and_sizes():
    load()
    keys = list(StandIn.records)
    assert [keys[number] for number in (0, 1, 255, 256, 999)] == [
        "user6284781860667377211",
        "user8517097267634966620",
        "user8064062821143829734",
        "user2056600594528442646",
        "user2071219101098386137",
    ]
    values = [value for record in StandIn.records.values() for value in record.values()]
    assert all(list(record) == FIELDS for record in StandIn.records.values())
    assert {(len(value), value.isascii() and value.isprintable()) for value in values} == {(100, True)}
    assert len(set(values)) == 10_000


def test_ordered_keys_are_padded_and_start_at_insertstart():
    load(insertorder="ordered", zeropadding=3, insertstart=98, insertcount=3)
    assert list(StandIn.records) == ["user098", "user099", "user100"]


def test_the_records_are_the_same_with_any_number_of_workers():
    load(recordcount=50, fieldlengthdistribution="uniform", minfieldlength=3, fieldlength=6)
    alone = StandIn.records.copy()
    StandIn.records.clear()
    load(7, recordcount=50, fieldlengthdistribution="uniform", minfieldlength=3, fieldlength=6)
    assert StandIn.records == alone
    assert {len(value) for record in alone.values() for value in record.values()} == {3, 4, 5, 6}


@pytest.mark.parametrize(
    ("letter", "mix", "distribution"),
    [
        ("", {"read": 0.95, "update": 0.05}, "uniform"),
        ("A", {"read": 0.5, "update": 0.5}, "zipfian"),
        ("B", {"read": 0.95, "update": 0.05}, "zipfian"),
        ("C", {"read": 1}, "zipfian"),
        ("D", {"read": 0.95, "insert": 0.05}, "latest"),
        ("E", {"scan": 0.95, "insert": 0.05}, "zipfian"),
        ("F", {"read": 0.5, "read-modify-write": 0.5}, "zipfian"),
    ],
)
def test_each_workload_has_ycsbs_mix_and_each_operation_its_own_figures(letter, mix, distribution):
    result = run(letter, load(recordcount=100))
    assert (result.failed, result.operations.keys()) == (0, mix.keys())
    for name, share in mix.items():
        assert binomtest(result.operations[name].succeeded, 2000, share).pvalue > 0.001
        assert result.operations[name].percentile(99) > 0
    used = result.outputs[0]["ycsb"]
    assert {name: value for name, value in used.items() if "proportion" in name and value} == {
        f"{name.replace('-', '')}proportion": share for name, share in mix.items()
    }
    assert used["requestdistribution"] == distribution


def test_zipfian_requests_favour_the_records_that_ycsb_favours():
    run("C", load(insertorder="ordered"), count=5000)
    assert [key for key, _ in Counter(calls("read")).most_common(2)] == ["user144", "user610"]


def test_scans_of_workload_e_have_1_to_100_records():
    run("E", load(recordcount=10))
    assert set(calls("scan", 2)) == set(range(1, 101))


def test_a_read_modify_write_reads_all_fields_and_writes_one_of_the_same_record():
    run("F", load(recordcount=10), {"readproportion": 0}, 200)
    assert [call[0] for call in StandIn.calls] == ["read", "update"] * 200
    assert (calls("read"), set(calls("read", 2))) == (calls("update"), {None})
    assert {tuple(values) for values in calls("update", 2)} == {(field,) for field in FIELDS}


def test_readallfields_and_writeallfields_turn_that_around():
    run("A", load(recordcount=10), {"readallfields": False, "writeallfields": "TRUE"}, 300)
    assert {tuple(fields) for fields in calls("read", 2)} == {(field,) for field in FIELDS}
    assert all(list(values) == FIELDS for values in calls("update", 2))


@pytest.mark.parametrize(
    ("arguments", "keys", "share"),
    [
        ({"requestdistribution": "uniform"}, range(100, 125), 0.25),
        ({"requestdistribution": "sequential"}, range(100, 125), 0.25),
        ({"requestdistribution": "hotspot", "hotspotopnfraction": 0.6}, range(100, 120), 0.6),
        ({"requestdistribution": "exponential", "exponential.frac": 0.05}, range(190, 200), 0.95),
        ({"requestdistribution": "latest"}, [199], 1 / sum(rank**-0.99 for rank in range(1, 101))),
    ],
)
def test_each_request_distribution_stays_within_the_loaded_records(arguments, keys, share):
    assert run("C", load(recordcount=200, insertstart=100, insertorder="ordered"), arguments).failed == 0
    hits = sum(int(key.removeprefix("user")) in keys for key in calls("read"))
    assert binomtest(hits, 2000, share).pvalue > 0.001


@pytest.mark.parametrize("distribution", ["latest", "zipfian", "exponential"])
def test_no_read_goes_to_an_insert_that_failed(distribution):
    arguments = {"my.failing": True, "insertproportion": 0.5, "requestdistribution": distribution}
    caches, loaded = load(recordcount=5), set(StandIn.records)
    result = run("D", caches, arguments, 600, workers=3, users=7, raise_errors=False)
    assert result.errors.keys() == {"ConnectionError"}
    assert set(calls("read")) - loaded


@pytest.mark.parametrize("letter", "AEF")
def test_an_operation_that_finds_nothing_fails(letter):
    result = run(letter, {}, {"store": "stand_in:StandIn", "recordcount": 10, "insertproportion": 0}, 50)
    assert result.errors == {"NotFound": 50}


def test_dataintegrity_writes_ycsbs_values_and_fails_a_read_of_any_other():
    caches = load(recordcount=2, insertorder="ordered", fieldlength=60, dataintegrity=True)
    assert (
        StandIn.records["user1"]["field0"] == "user1:field0:-1268391216:957204686:-1707619825:1341038322:17"
    )
    StandIn.records["user1"]["field7"] = "damaged"
    assert run("C", caches, {"requestdistribution": "sequential"}, 10).errors == {"UnexpectedValue": 5}


def test_the_same_seed_makes_the_same_requests_with_any_number_of_workers():
    caches, seen = load(recordcount=100), []
    for options in ({"workers": 1}, {"workers": 3, "users": 5}, {"seed": 1}):
        StandIn.calls.clear()
        run("A", caches, count=100, **options)
        seen.append(sorted(map(repr, StandIn.calls)))
    assert seen[0] == seen[1] != seen[2]


def test_arguments_override_later_files_which_override_earlier_ones_but_the_load_gives_the_count(tmp_path):
    (first := tmp_path / "first").write_text("recordcount=1000\nreadproportion=1\nscanproportion=1\n")
    (second := tmp_path / "second").write_text("readproportion=2\nupdateproportion=2\n")
    arguments = {"propertyFile": [str(first), str(second)], "updateproportion": 3}
    used = run("", load(recordcount=20), arguments, 1).outputs[0]["ycsb"]
    names = ("scanproportion", "readproportion", "updateproportion", "recordcount")
    assert [used[name] for name in names] == [1, 2, 3, 20]


def test_inserts_start_above_the_load_even_if_a_round_uses_fewer_records():
    arguments = {"recordcount": 3, "readproportion": 0}
    run("D", load(recordcount=10, insertorder="ordered"), arguments, 2)
    assert list(StandIn.records)[10:] == ["user10", "user11"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"recordcount": 11}, "recordcount: selects the records 0 to 10, but the cache has 0 to 9"),
        ({"insertstart": 10}, "insertstart: and insertcount must select some of the 10 records"),
        ({"insertorder": "ordered"}, "insertorder: is ordered, but the cache was loaded with hashed"),
        ({"dataintegrity": True}, "dataintegrity: is True, but the cache was loaded with False"),
        ({"fieldlength": 1000}, "fieldlength: is 1000, but the cache was loaded with 100"),
        ({"system": "other"}, "system: the round has no system 'other'; it has none"),
        ({"store": "stand_in:Incomplete"}, "lacks scan, update, insert, delete"),
        ({"store": "stand_in:Async"}, "read of stand_in:Async is async"),
        ({"store": "stand_in:Random"}, "has no subclass of paceline_sdk.ycsb.Store named Random"),
        ({"store": "sqlite", "my.option": 1}, "my.option: is not a supported property"),
        ({"propertyFile": "/no/such/file"}, "propertyFile: /no/such/file cannot be read"),
    ],
)
def test_a_round_that_does_not_fit_its_data_or_its_store_does_not_start(arguments, message):
    with pytest.raises(ValueError, match=message):
        run("A", load(recordcount=10), arguments)
    assert not StandIn.calls


def test_two_loaded_caches_need_a_choice():
    caches = {"one": load(recordcount=1)["db"], "two": load(recordcount=3, insertorder="ordered")["db"]}
    with pytest.raises(ValueError, match="cache: is needed to choose among one, two"):
        run("C", caches)
    assert run("C", caches, {"cache": "two"}, 1).outputs[0]["ycsb"]["recordcount"] == 3


def test_a_load_leaves_the_systems_parameters_alone_but_names_a_misspelt_property():
    load(recordcount=1, image="postgres:18", sharedBuffers="1GB")
    with pytest.raises(TaskError, match=r"parameters\.fieldCount: .* did you mean fieldcount\?"):
        load(fieldCount=3)
