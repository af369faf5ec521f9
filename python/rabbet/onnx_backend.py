"""ONNX's backend interface, which its conformance suite drives. This module alone needs the onnx package."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.backend import base

import rabbet


def _as_array(value: Any) -> np.ndarray[Any, Any]:
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def _as_value(value: Any, declared: rabbet.TensorInfo) -> Any:
    if isinstance(value, onnx.OptionalProto):
        value = numpy_helper.to_optional(value)
    if isinstance(value, onnx.SequenceProto):
        value = numpy_helper.to_list(value)
    if value is None:
        return None
    return [_as_array(item) for item in value] if declared.is_sequence else _as_array(value)


def _by_name(names: list[str], inputs: Any) -> Mapping[str, Any]:
    """The interface takes a mapping, a sequence in the graph's order, or the only array."""
    if isinstance(inputs, Mapping):
        return inputs
    values = [inputs] if isinstance(inputs, np.ndarray) else inputs
    if len(values) != len(names):
        raise rabbet.InvalidInputError(f"expected {len(names)} inputs {names}, got {len(values)}")
    return dict(zip(names, values, strict=True))


class BackendRep(base.BackendRep):
    def __init__(self, model: rabbet.Model) -> None:
        self.model = model
        self._inputs = {info.name: info for info in model.inputs}
        self._output_names = [info.name for info in model.outputs]
        self._outputs = base.namedtupledict("Outputs", self._output_names)

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The outputs, by position or by name."""
        given = _by_name(list(self._inputs), inputs)
        known = {name: _as_value(given[name], info) for name, info in self._inputs.items() if name in given}
        outputs = self.model.run({**given, **known})
        return self._outputs(*(outputs[name] for name in self._output_names))


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """Takes `threads`, as rabbet.load does. The suite passes other keywords, which are not for us."""
        if not cls.supports_device(device):
            raise rabbet.UnsupportedError(f"unsupported: the device {device!r}; expected 'CPU'")
        return BackendRep(rabbet.load(model.SerializeToString(), threads=kwargs.get("threads")))

    @classmethod
    def run_node(
        cls, node: onnx.NodeProto, inputs: Any, device: str = "CPU", outputs_info: Any = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        """At `opset_version`, or else the newest."""
        given = _by_name([name for name in node.input if name], inputs)
        arrays = {name: _as_array(value) for name, value in given.items()}
        graph = helper.make_graph(
            [node],
            node.op_type,
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
                for name, array in arrays.items()
            ],
            [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        version = kwargs.get("opset_version", 1 if node.domain else onnx.defs.onnx_opset_version())
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid(node.domain, version)])
        return cls.prepare(model, device, **kwargs).run(arrays)


# The module itself serves as a backend, as is the custom.
is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
