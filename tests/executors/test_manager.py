"""Loading, checking and finalising executor plug-ins, with a device that is written in C."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import rabbet
from package_trees import Compiler, Tree, which
from text_models import load

SHIFT = "g (float[n] x) => (float[n] y) { [first] y = local.Shift(x) }"
PLAIN = SHIFT.replace("local.Shift", "Neg")


@pytest.fixture(scope="session")
def device(tmp_path_factory):
    compiler = Compiler(tmp_path_factory.mktemp("devices"))
    return lambda **macros: compiler.library(str(Path(__file__).with_name("device.c")), **macros)


@pytest.fixture
def tree(tmp_path, monkeypatch, device):
    monkeypatch.setenv("RABBET_OPP_PATH", str(tmp_path / "opp"))
    tree = Tree(tmp_path / "opp")
    tree.fill(vendor=device())
    return tree


@pytest.fixture
def events(tmp_path, monkeypatch, tree):
    """Gives those since it was last asked."""
    file = tmp_path / "events"
    monkeypatch.setenv("EVENTS", str(file))

    def take():
        lines = file.read_text().splitlines() if file.exists() else []
        file.unlink(missing_ok=True)
        return lines

    return take


def run(model, size=2):
    return model.run({"x": np.full(size, -5, "float32")})["y"].tolist()


def test_the_life_of_a_node(events):
    model = load(SHIFT, specialize=False)
    assert events() == ["initialize device"]
    assert [run(model), run(model), run(model, 3)] == [[-4, -4], [-4, -4], [-4, -4, -4]]
    assert events() == ["prepare first", "launch first", "launch first", "prepare first", "launch first"]
    assert [info.name for info in model.outputs] == ["y"]
    assert model.stats()["compiles"] == 1
    del model
    assert events() == ["release first", "release first", "finalize device"]


def test_nodes_run_in_the_graph_s_order_even_if_unread(events):
    model = load("""g (float[n] x) => (float[n] y) {
        axes = Constant <value_ints = [0]> ()
        where = NonZero(x)  row = Cast <to = 1> (where)  flat = ReduceSum <keepdims = 0> (row, axes)
        [late] unread = local.Shift(flat)
        [early] y = local.Shift(x) }""")
    run(model)
    assert [event for event in events() if "launch" in event] == ["launch late", "launch early"]


def test_it_loads_at_first_need_or_when_an_option_names_it(events):
    assert run(load(PLAIN)) == [5, 5]
    assert events() == []
    first = load(PLAIN, executors={"device": {"shift": 7}})
    assert events() == ["initialize device"]
    assert run(load(SHIFT)) == [2, 2]
    with pytest.raises(rabbet.InvalidInputError, match="in use with other options"):
        load(SHIFT, executors={"device": {"shift": 8}})
    assert "finalize device" not in events()
    del first
    assert events() == ["finalize device"]


def test_concurrent_callers_load_it_once(events):
    with ThreadPoolExecutor(8) as pool:
        models = list(pool.map(load, [SHIFT] * 32))
    assert events() == ["initialize device"]
    models.clear()
    assert events() == ["finalize device"]


def test_plugins_are_finalised_in_reverse_after_the_last_user(tree, device, events):
    tree.fill(a=device(), b=device(NAME='"other"', TYPE='"local.Other"'))
    other, first = load(SHIFT.replace("Shift", "Other")), load(SHIFT)
    del other
    assert events() == ["initialize other", "initialize device"]
    del first
    assert events() == ["finalize device", "finalize other"]


def test_a_failed_load_keeps_its_reason_and_can_be_tried_again(events, monkeypatch):
    monkeypatch.setenv("UNPLUGGED", "1")
    for _ in range(2):
        with pytest.raises(rabbet.UnsupportedError, match=r"package 'vendor': .*it is unplugged"):
            load(SHIFT)
    assert events() == []
    monkeypatch.delenv("UNPLUGGED")
    assert run(load(SHIFT)) == [-4, -4]


def test_a_declined_node_is_compiled_or_else_refused_with_the_reason(tree):
    relu = SHIFT.replace("local.Shift", "Relu")
    assert run(load(relu)) == [-4, -4]
    assert run(load(relu.replace("first", "hard"))) == [0, 0]
    with pytest.raises(rabbet.UnsupportedError, match=r"Shift node 'hard': .*too hard for this device"):
        load(SHIFT.replace("first", "hard"))


def test_a_failed_launch_names_the_node_and_stops_those_after_it(events):
    model = load("g (float[n] x) => (float[n] y) { [first] t = local.Shift(x) [second] y = local.Shift(t) }")
    with pytest.raises(rabbet.InvalidInputError, match="Shift node 'first': package 'vendor': unlucky"):
        run(model, 13)
    assert events()[-2:] == ["launch first", "failed device"]
    assert run(model) == [-3, -3]


@pytest.mark.parametrize(
    ("macros", "reason"),
    [
        ({"LIST": "&device,NULL"}, "an executor is null"),
        ({"LIST": "&device,&device"}, "'device' is listed twice"),
        ({"BREAK": "device.struct_size=24"}, "lacks one of supports, prepare"),
        ({"BREAK": "device.launch=NULL"}, "lacks one of supports, prepare"),
        ({"BREAK": "device.memory=1"}, "memory that is not the host's"),
        ({"BREAK": 'device.name="stranger"'}, "lacks a line in the manifest"),
        ({"BREAK": "own.shape=NULL"}, "for local.Shift, the executor 'device' lacks a shape function"),
        (
            {"MANIFEST": 'RABBET_EXECUTES(NAME,TYPE)RABBET_EXECUTES("ghost","Abs")'},
            "'ghost' is in its manifest",
        ),
        ({"MANIFEST": 'RABBET_EXECUTES(NAME,TYPE)RABBET_EXECUTES(NAME,"rabbet.Send")'}, "lacks a rank"),
        ({"TABLE": "16,initialize,list,finalize"}, "lacks one of initialize, list and finalize"),
    ],
)
def test_a_bad_table_is_refused(tree, device, events, macros, reason):
    tree.fill(vendor=device(**macros))
    with pytest.raises(rabbet.UnsupportedError, match=reason):
        load(SHIFT)
    assert events() in ([], ["initialize device", "finalize device"])


def test_a_newer_abi_is_refused_without_running_it(tree, events):
    library = next(tree.vendors.rglob("*.so"))
    library.write_bytes(library.read_bytes().replace(b"Rabbet\0\0\1\0\0\0", b"Rabbet\0\0\2\0\0\0"))
    for options in [{}, {"executors": {"device": {}}}]:
        with pytest.raises(rabbet.UnsupportedError, match="ABI too new"):
            load(SHIFT, **options)
    assert events() == []


def test_which_finds_executors_without_loading_them(events, command):
    assert "vendor" in which(command, "Shift")["winner"]
    assert which(command, "rabbet.AllReduce")["winner"].endswith("librabbet_mpi.so")
    assert events() == []
