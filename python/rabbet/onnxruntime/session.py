"""InferenceSession: a Rabbet model under ONNX Runtime's names."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import rabbet
from rabbet.onnxruntime import errors
from rabbet.onnxruntime.binding import IOBinding
from rabbet.onnxruntime.element_types import declared_type
from rabbet.onnxruntime.environment import CPU_PROVIDER
from rabbet.onnxruntime.options import RunOptions, SessionOptions
from rabbet.onnxruntime.values import OrtValue

Providers: TypeAlias = Sequence[str | tuple[str, Mapping[Any, Any]]] | None
ProviderOptions: TypeAlias = Sequence[Mapping[Any, Any]] | None


@dataclass(eq=False, frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]
    """Empty for a scalar, and also where the rank is open."""


@dataclass(eq=False, frozen=True)
class ModelMetadata:
    custom_metadata_map: dict[str, str]


def _arguments(infos: list[rabbet.TensorInfo]) -> list[NodeArg]:
    return [
        NodeArg(info.name, declared_type(info), [] if info.is_sequence else list(info.shape or ()))
        for info in infos
    ]


def _as_array(value: list[Any] | OrtValue, declared: rabbet.TensorInfo) -> NDArray[Any]:
    if isinstance(value, OrtValue):
        return value.numpy()
    try:
        return np.array(value, object if declared.dtype == "string" else declared.dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise RuntimeError(f"input {declared.name!r} is not a tensor of {declared.dtype}: {error}") from None


class InferenceSession:
    def __init__(
        self,
        path_or_bytes: str | bytes | os.PathLike[str],
        sess_options: SessionOptions | None = None,
        providers: Providers = None,
        provider_options: ProviderOptions = None,
        **tuning: Any,
    ) -> None:
        if not isinstance(path_or_bytes, str | bytes | os.PathLike):
            raise TypeError(f"expected the path or the bytes of a model, got {type(path_or_bytes).__name__}")
        self._model_path = None if isinstance(path_or_bytes, bytes) else os.fspath(path_or_bytes)
        self._model_bytes = path_or_bytes if isinstance(path_or_bytes, bytes) else None
        self._options = sess_options or SessionOptions()
        self.set_providers(providers, provider_options)
        try:
            self.model = rabbet.load(path_or_bytes, threads=max(self._options.intra_op_num_threads, 0))
            """What ONNX Runtime does not have: stats(), explain() and the rest."""
        except rabbet.Error as error:
            if self._model_path is not None and not Path(self._model_path).exists():
                raise errors.NoSuchFile(str(error)) from None
            raise errors.translated(error) from None
        self._inputs = self.model.inputs
        self._output_names = [info.name for info in self.model.outputs]

    def get_inputs(self) -> list[NodeArg]:
        return _arguments(self._inputs)

    def get_outputs(self) -> list[NodeArg]:
        return _arguments(self.model.outputs)

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata(self.model.metadata)

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return [CPU_PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU_PROVIDER: {}}

    def set_providers(self, providers: Providers = None, provider_options: ProviderOptions = None) -> None:
        """Falls back to the CPU with a warning, as a build of ONNX Runtime without the provider does."""
        for provider in providers or ():
            name = provider if isinstance(provider, str) else provider[0]
            if name != CPU_PROVIDER:
                warnings.warn(f"the provider {name!r} is not available; using {CPU_PROVIDER}", stacklevel=2)

    def disable_fallback(self) -> None:
        """With one provider, a failed call is never tried on another."""

    enable_fallback = disable_fallback

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        # A feed of arrays goes straight to the engine, which refuses any other before it computes.
        try:
            if run_options is None:
                outputs = self.model.run(input_feed)
            else:
                run_options._check()
                outputs = self.model.run_checking(input_feed, run_options._check)
        except rabbet.Error as error:
            converted = isinstance(error, rabbet.InvalidInputError) and self._converted(input_feed)
            if not converted:
                raise errors.translated(error) from None
        else:
            try:
                return [outputs[name] for name in output_names or self._output_names]
            except KeyError as name:
                message = f"the model has no output {name}: expected one of {self._output_names}"
                raise errors.InvalidArgument(message) from None
        return self.run(output_names, {**input_feed, **converted}, run_options)

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return [OrtValue(array) for array in self.run(output_names, input_dict_ort_values, run_options)]

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(self, iobinding: IOBinding, run_options: RunOptions | None = None) -> None:
        iobinding._run(self, run_options)

    def _converted(self, feed: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
        """Arrays for those inputs that only ONNX Runtime's API takes."""
        return {
            info.name: _as_array(feed[info.name], info)
            for info in self._inputs
            if info.name in feed and not info.is_sequence and isinstance(feed[info.name], list | OrtValue)
        }
