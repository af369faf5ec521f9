"""Workloads in the narrower number formats: converted with ONNX Runtime's tools, or run in bf16."""

import dataclasses
import itertools
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from benchmarks import models
from benchmarks.workloads import WORKLOADS, Workload

_ROUNDING_TOLERANCE = 0.1
"""An activation that rounds the other way changes all that follows it. On the int8 text model, ONNX Runtime's
own optimisation levels differ by 6e-2."""


def _dynamic_int8(workload: Workload, file: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic  # type: ignore[import-untyped]

    quantize_dynamic(workload.model(), file, per_channel=True)


def _static_int8(workload: Workload, file: Path) -> None:
    from onnxruntime.quantization import QuantType, quantize_static

    samples = SimpleNamespace(get_next=partial(next, itertools.islice(workload.stream(0), 3), None))
    quantize_static(workload.model(), file, samples, per_channel=True, activation_type=QuantType.QUInt8)


def _four_bits(workload: Workload, file: Path) -> None:
    import onnx
    from onnxruntime.quantization import matmul_nbits_quantizer

    quantizer = matmul_nbits_quantizer.MatMulNBitsQuantizer(
        onnx.load(workload.model()), block_size=32, is_symmetric=True
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(file))


def _quietly(convert: Callable[[Workload, Path], None], workload: Workload, file: Path) -> None:
    logging.disable(logging.WARNING)
    convert(workload, file)


def _converted(
    name: str, suffix: str, convert: Callable[[Workload, Path], None], tolerance: float
) -> Workload:
    source = WORKLOADS[name]
    model = partial(models.cached, f"{name}-{suffix}.onnx", partial(_quietly, convert, source))
    return dataclasses.replace(
        source,
        name=f"{name}-{suffix}",
        model=model,
        least_speedup=1,
        tolerance=tolerance,
        unquantised=source.model,
    )


def _in_bf16(name: str) -> Workload:
    return dataclasses.replace(
        WORKLOADS[name], name=f"{name}-bf16", least_speedup=1, precision="bf16", tolerance=_ROUNDING_TOLERANCE
    )


FORMATS = {
    workload.name: workload
    for workload in (
        *(_converted(name, "int8", _dynamic_int8, _ROUNDING_TOLERANCE) for name in ("query", "passage")),
        _converted("resnet", "qdq", _static_int8, _ROUNDING_TOLERANCE),
        *(
            _converted(name, "q4", _four_bits, WORKLOADS[name].tolerance)
            for name in ("query", "passage", "decode")
        ),
        *map(_in_bf16, ("query", "passage", "resnet")),
    )
}
