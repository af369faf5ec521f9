"""rabbet.Operator, and the same two phases in C."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

import rabbet
from arrays import DTYPES, floats
from comparisons import assert_close, assert_same
from folders import BUILD
from guard_pages import against_a_guard_page
from guides.pages import documented_operators
from node_cases import CASES, as_value
from text_models import load

GUARD = 0xA5
MARGIN = 72  # So that nothing starts on a cache line.


def launch(plan, *inputs):
    """Checks that nothing is written beside the outputs and the workspace, or read after them."""
    forms = [("uint8", (plan.workspace_size,)), *((info.dtype, info.shape) for info in plan.outputs)]
    blocks = [np.full(np.empty(shape, dtype).nbytes + 2 * MARGIN, GUARD, "uint8") for dtype, shape in forms]
    workspace, *outputs = (
        block[MARGIN:-MARGIN].view(dtype).reshape(shape)
        for block, (dtype, shape) in zip(blocks, forms, strict=True)
    )
    plan.launch(workspace, inputs, outputs)
    assert all({*block[:MARGIN], *block[-MARGIN:]} == {GUARD} for block in blocks)
    plan.launch(against_a_guard_page(workspace), inputs, [against_a_guard_page(y) for y in outputs])
    return outputs


def one_case_of_each_operator():
    types = {onnx.helper.np_dtype_to_tensor_dtype(dtype) for dtype in DTYPES}
    wanted = documented_operators() - {
        ("", name) for name in ["Constant", "If", "Loop", "Scan", "Bernoulli", "Dropout"]
    }
    chosen = {}
    for case in CASES:
        node, *others = case.model.graph.node
        values = [*case.model.graph.input, *case.model.graph.output]
        is_plain = (
            not others
            and all(node.output)
            and {value.type.tensor_type.elem_type for value in values} <= types
        )
        if (
            is_plain
            and (node.domain, node.op_type) in wanted
            and not node.op_type.startswith(("Random", "Flex"))
        ):
            chosen.setdefault(node.op_type, case)
    return [pytest.param(case, id=name) for name, case in chosen.items()]


def plain(value):
    if isinstance(value, list):
        return [plain(element) for element in value]
    if isinstance(value, onnx.TensorProto):
        return as_value(value)
    return value.decode() if isinstance(value, bytes) else value


@pytest.mark.parametrize("case", one_case_of_each_operator())
def test_gives_what_a_model_of_the_node_gives(case):
    (node,) = case.model.graph.node
    feeds = {
        value.name: against_a_guard_page(as_value(x))
        for value, x in zip(case.model.graph.input, case.data_sets[0][0], strict=True)
    }
    attributes = {each.name: plain(onnx.helper.get_attribute_value(each)) for each in node.attribute}
    single = rabbet.Operator(
        node.op_type,
        attributes,
        outputs=len(node.output),
        opset=case.model.opset_import[0].version,
        threads=1,
    )
    inputs = [feeds.get(name) for name in node.input]
    assert_close(
        launch(single.plan(inputs), *inputs), load(case.model, threads=1, cache_dir="").run(feeds).values()
    )


@pytest.mark.parametrize("name", ["StringSplit", "ai.onnx.preview.FlexAttention"])
def test_an_operator_that_is_several_nodes_needs_a_model(name):
    with pytest.raises(rabbet.UnsupportedError, match="outside a model"):
        rabbet.Operator(name)


def test_a_plan_joins_tensors_as_a_model_does():
    a, b = floats(4, 3).T, floats(3, 2)
    assert_same(launch(rabbet.Operator("Concat", {"axis": 1}).plan([a, b]), a, b)[0], np.hstack([a, b]))


def test_a_plan_serves_other_buffers_on_many_threads():
    plan = rabbet.Operator("Gemm", {"transB": True, "alpha": 2.0}).plan(
        [floats(70, 90), floats(50, 90), None]
    )

    def error(a):
        return abs(launch(plan, a, a[:50], None)[0] - 2 * a @ a[:50].T).max()

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(error, [floats(70, 90) for _ in range(20)])) < 1e-4


def test_other_sizes_are_planned_without_a_compile(monkeypatch, capfd):
    monkeypatch.setenv("RABBET_DUMP", "1")
    single = rabbet.Operator("Softmax")
    assert [single.plan([floats(n, 2 * n)]).outputs[0].shape for n in (3, 1, 40)] == [
        (3, 6),
        (1, 2),
        (40, 80),
    ]
    assert capfd.readouterr().err.count("==== traced") == 1


def test_a_package_operator_works_in_the_callers_workspace(tree, build):
    tree.fill(acme=build.vendor())
    x = floats(1000)
    plan = rabbet.Operator("local.Offset").plan([x])
    workspace, y = np.zeros(plan.workspace_size, "uint8"), np.empty_like(x)
    plan.launch(workspace, [x], [y])
    assert_same(y, x + 1)
    assert y.tobytes() in workspace.tobytes()
    with pytest.raises(rabbet.InvalidInputError, match=r"Offset node.*package 'acme': no kernel"):
        launch(rabbet.Operator("local.Offset", {"fault": "kernel"}).plan([x]), x)


def test_a_size_that_depends_on_data_must_stay_as_planned():
    plan = rabbet.Operator("NonZero").plan([np.array([0, 1, 1])])
    assert launch(plan, np.array([5, 0, 5]))[0].tolist() == [[0, 2]]
    with pytest.raises(rabbet.InvalidInputError, match="changed since it was planned"):
        launch(plan, np.array([5, 5, 5]))


def test_a_strided_input_that_is_also_the_result_is_copied():
    x = floats(4, 6).T[::-2]
    assert_same(launch(rabbet.Operator("Identity").plan([x]), x)[0], x)


X = floats(3, 400)
K = np.array([2])
VALUES, INDICES = np.empty((3, 2), "float32"), np.empty((3, 2), "int64")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"workspace": np.empty(10, "uint8")}, "has 10 bytes, and the plan needs"),
        ({"inputs": [X]}, "for 2 inputs and 2 outputs, not 1 and 2"),
        ({"inputs": [X, None]}, "input 1 is left out"),
        ({"inputs": [X[:2], K]}, r"input 0 is float32 \[2, 400\]"),
        ({"inputs": [np.asfortranarray(X), K]}, r"strides \[1, 3\]"),
        ({"inputs": [X, K + 1]}, "changed since it was planned"),
        ({"outputs": [INDICES, VALUES]}, "output 0 is int64"),
        ({"outputs": [np.broadcast_to(VALUES, (3, 2)), INDICES]}, "writable"),
        ({"outputs": [VALUES.astype(">f4"), INDICES]}, "writable"),
    ],
)
def test_a_launch_that_differs_from_its_plan_is_refused(change, message):
    plan = rabbet.Operator("TopK", outputs=2).plan([X, K])
    arguments = {
        "workspace": np.empty(plan.workspace_size, "uint8"),
        "inputs": [X, K],
        "outputs": [VALUES, INDICES],
    }
    with pytest.raises(rabbet.InvalidInputError, match=message):
        plan.launch(**arguments | change)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Nothing", {}, "Nothing"),
        ("Loop", {}, "subgraph"),
        ("Relu", {"outputs": 0}, "not 0"),
        ("Add", {}, "input 1 is missing"),
    ],
)
def test_a_bad_operator_is_refused(name, options, message):
    with pytest.raises(rabbet.Error, match=message):
        rabbet.Operator(name, **options).plan([X])


def test_from_c(build):
    program = build("two_phases.c", f"-L{BUILD}", "-lrabbet", f"-Wl,-rpath,{BUILD}")
    assert subprocess.check_output([program], text=True).splitlines() == [
        "dtype 7, length 2",
        "5 at 1, 6 at 3",
        "1 at 0, 2 at 3",
        "status 1: the list of inputs is NULL",
    ]
