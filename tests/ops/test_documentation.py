import re

import onnx
import onnxruntime

import rabbet
from folders import ROOT
from guides.pages import documented_operators
from node_models import Node
from text_models import load

# A bare node of these is refused as malformed before its operator is looked for.
OF_THE_READER = {("", "Constant"), ("", "StringSplit"), ("ai.onnx.preview", "FlexAttention")}


def loads(domain, name, opset):
    try:
        load(Node(f"{domain}.{name}", opset=opset).model)
    except rabbet.UnsupportedError:
        return False
    return True


def test_the_table_lists_exactly_what_loads():
    schemas = onnxruntime.capi.onnxruntime_pybind11_state.get_all_operator_schema()
    known = {(s.domain, s.name) for s in [*schemas, *onnx.defs.get_all_schemas()]}
    newest = onnx.defs.onnx_opset_version()
    supported = {operator for operator in known - OF_THE_READER if loads(*operator, newest)}
    assert supported == documented_operators() - OF_THE_READER


def test_every_version_from_opset_7_loads():
    listed = documented_operators() - OF_THE_READER
    versions = [
        (s.domain, s.name, max(s.since_version, 7))
        for s in onnx.defs.get_all_schemas_with_history()
        if (s.domain, s.name) in listed
    ]
    assert [version for version in versions if not loads(*version)] == []


def test_the_table_names_the_file_of_each_generated_operator():
    rows = re.findall(r"^\| `(\w+\.cpp)` \|(.*)$", (ROOT / "docs/operators.md").read_text(), re.MULTILINE)
    entry = re.compile(r'^    \{"([A-Z]\w+)", \d+, (?!.*own_domain)', re.MULTILINE)
    tables = {file.name: set(entry.findall(file.read_text())) for file in (ROOT / "src/ops").glob("*.cpp")}
    assert {file: set(re.findall(r"\w+", cells)) for file, cells in rows} == {
        file: names for file, names in tables.items() if names
    }


def test_a_later_opset_is_refused():
    assert not loads("", "Add", 1000)
