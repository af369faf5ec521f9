import onnx
import onnxruntime

import rabbet
from node_models import MICROSOFT, Node, documented_operators
from text_models import load

OF_OTHER_LAYERS = {("", name) for name in ["Constant", "If", "Loop", "Scan"]}


def loads(domain, name, opset):
    try:
        load(Node(f"{domain}.{name}", opset=opset).model)
    except rabbet.UnsupportedError:
        return False
    return True


def test_the_table_lists_exactly_what_loads():
    schemas = onnxruntime.capi.onnxruntime_pybind11_state.get_all_operator_schema()
    known = {
        (s.domain, s.name) for s in [*schemas, *onnx.defs.get_all_schemas()] if s.domain in ("", MICROSOFT)
    }
    newest = onnx.defs.onnx_opset_version()
    supported = {operator for operator in known - OF_OTHER_LAYERS if loads(*operator, newest)}
    assert supported == documented_operators() - OF_OTHER_LAYERS


def test_every_version_from_opset_7_loads():
    listed = documented_operators() - OF_OTHER_LAYERS
    versions = [
        (s.domain, s.name, max(s.since_version, 7))
        for s in onnx.defs.get_all_schemas_with_history()
        if (s.domain, s.name) in listed
    ]
    assert [version for version in versions if not loads(*version)] == []


def test_a_later_opset_is_refused():
    assert not loads("", "Add", 1000)
