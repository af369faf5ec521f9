"""The operators of packages as operators of PyTorch."""

from typing import Any

import torch

from rabbet import _native
from rabbet.errors import InvalidInputError
from rabbet.installed import announce_packages
from rabbet.torch.aten.registry import maps_with_result
from rabbet.torch.translation import hint
from rabbet.torch.values import ONNX_TYPES, Call, fixed, results_of

_DTYPES = {number: dtype for dtype, number in ONNX_TYPES.items()}
_REGISTERED: dict[str, "_PackageOperator"] = {}


class _PackageOperator:
    """Its arguments are the package's inputs, and then its attributes as keywords."""

    def __init__(self, name: str, outputs: int | None) -> None:
        self._name = name
        inputs, results, self._attributes = _native.declaration(name)
        self.outputs = outputs or len(results)
        self._input_count = len(inputs)
        self._operators: dict[tuple[str, int], _native.Operator] = {}

        parameters = []
        for position, (port, is_optional, is_repeated) in enumerate(inputs):
            if is_repeated:
                parameters.append(f"Tensor[] {port}")
            elif all(optional and not repeated for _, optional, repeated in inputs[position:]):
                parameters.append(f"Tensor? {port}=None")
            else:
                parameters.append(f"Tensor{'?' * is_optional} {port}")
        if self._attributes:
            parameters += ["*", *(f"Any? {attribute}=None" for attribute in self._attributes)]
        domain, _, kind = name.rpartition(".")
        namespace = domain.replace(".", "_").replace("-", "_") or "rabbet"
        self._library = torch.library.Library(namespace, "FRAGMENT")
        self._library.define(f"{kind}({', '.join(parameters)}) -> ({', '.join(['Tensor'] * self.outputs)})")
        self._library.impl(kind, self._run, "CPU")
        self.overloads = getattr(getattr(torch.ops, namespace), kind)
        torch.library.register_fake(self.overloads.default, self._infer, lib=self._library)
        torch.library.register_autograd(self.overloads.default, self._backward, lib=self._library)
        maps_with_result(self.overloads)(self._translate)

    def _backward(self, *_gradients: Any) -> None:
        raise RuntimeError(f"{self._name} has no gradient: give it one with torch.library.register_autograd")

    def _run(self, *arguments: Any, **keywords: Any) -> Any:
        inputs, attributes = _flattened(arguments), _given(keywords)
        key = repr(attributes), torch.get_num_threads()
        if key not in self._operators:
            self._operators[key] = _native.Operator(
                self._name, attributes, outputs=self.outputs, threads=key[1]
            )
        plan = self._operators[key].plan(inputs)
        outputs = [_empty(info.shape, getattr(torch, str(info.dtype))) for info in plan.outputs]
        plan.launch(_empty([plan.workspace_size], torch.uint8), inputs, outputs)
        return _packed(outputs)

    def _infer(self, *arguments: Any, **keywords: Any) -> Any:
        inputs = _flattened(arguments)
        forms = [
            None if x is None else (ONNX_TYPES[x.dtype], [hint(size) for size in x.shape]) for x in inputs
        ]
        sizes = [size for x in inputs if x is not None for size in x.shape]
        conditions, results = _native.infer_shapes(self._name, _given(keywords), forms, sizes, self.outputs)
        for condition in conditions:
            torch._check(condition != 0, lambda: f"{self._name} was traced for other sizes")
        unknown_size = torch.library.get_ctx().new_dynamic_size
        return _packed(
            [
                _empty([unknown_size() if size is None else size for size in shape], _DTYPES[dtype])
                for dtype, shape in results
            ]
        )

    def _translate(self, result: Any, *arguments: Any) -> Any:
        keywords = dict(zip(self._attributes, map(fixed, arguments[self._input_count :]), strict=True))
        call = Call(self._name, _flattened(arguments[: self._input_count]), _given(keywords))
        return _packed(results_of(call, *(each.dtype for each in (result if self.outputs > 1 else [result]))))


def _empty(shape: Any, dtype: torch.dtype) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device="cpu")


def _flattened(arguments: tuple[Any, ...]) -> list[Any]:
    return [
        each for argument in arguments for each in (argument if isinstance(argument, list) else [argument])
    ]


def _given(keywords: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None}


def _packed(results: list[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


def register(name: str, *, outputs: int | None = None) -> Any:
    """Makes "com.example.Scale" `torch.ops.com_example.Scale`, and returns that.

    `outputs` is how many results it gives. The default is one for each that the operator declares.
    """
    announce_packages()
    if name not in _REGISTERED:
        _REGISTERED[name] = _PackageOperator(name, outputs)
    if outputs not in (None, _REGISTERED[name].outputs):
        raise InvalidInputError(
            f"{name} is registered with {_REGISTERED[name].outputs} outputs, not {outputs}"
        )
    return _REGISTERED[name].overloads


def register_packages() -> list[str]:
    """Registers every operator of every package on the search path, and returns their names."""
    announce_packages()
    names = _native.packaged_operators()
    for name in names:
        register(name)
    return names
