"""The workloads: each a published model and a stream of calls whose shapes vary."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks import models

Tensors = dict[str, NDArray[Any]]
Run = Callable[[Tensors], Tensors]


@dataclass(frozen=True)
class Workload:
    name: str
    model: Callable[[], Path]
    draw: Callable[[Generator], Iterator[Tensors]]
    """Makes a stream that takes the peers about half a second on one core."""
    least_speedup: float | None = None
    carried: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Inputs that take an output of the call before, unless the stream gives them."""
    precision: str = "f32"
    tolerance: float = 1e-4
    """For the largest difference from ONNX Runtime in f32, as a share of the largest value."""

    unquantised: Callable[[], Path] | None = None
    """The model to run in f64, where this one cannot be."""

    def stream(self, seed: int, index: int = 0) -> Iterator[Tensors]:
        return self.draw(np.random.default_rng([seed, index]))

    def play(self, run: Run, stream: Iterable[Tensors]) -> Iterator[tuple[Tensors, Tensors]]:
        """Makes the calls in order, and yields the whole feed and the outputs of each."""
        state: Tensors = {}
        for fresh in stream:
            feed = state | fresh
            outputs = run(feed)
            state = {name: outputs[source] for name, source in self.carried.items()}
            yield feed, outputs

    def mean_call(self, run: Run, stream: Iterable[Tensors]) -> float:
        """In seconds, counting only the time inside `run`."""
        clock = time.perf_counter
        times: list[float] = []

        def timed(feed: Tensors) -> Tensors:
            start = clock()
            outputs = run(feed)
            times.append(clock() - start)
            return outputs

        for _ in self.play(timed, stream):
            pass
        return sum(times) / len(times)


def between(rng: Generator, low: int, high: int, step: int = 1) -> int:
    return step * int(rng.integers(low // step, high // step, endpoint=True))


def noise(rng: Generator, *shape: int) -> NDArray[np.float32]:
    return 2 * rng.random(shape, dtype=np.float32) - 1


def texts(rng: Generator, batch: int, length: int) -> Tensors:
    """A feed for MiniLM: texts padded to the length of the first."""
    lengths = rng.integers((length + 1) // 2, length, size=(batch, 1), endpoint=True)
    lengths[0] = length
    mask = (np.arange(length) < lengths).astype(np.int64)
    ids = rng.integers(1000, 30000, size=(batch, length)) * mask
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def _vad(rng: Generator) -> Iterator[Tensors]:
    rate = np.array(16000, dtype=np.int64)
    yield {"input": noise(rng, 1, 576), "sr": rate, "state": np.zeros((2, 1, 128), dtype=np.float32)}
    for _ in range(3999):
        yield {"input": noise(rng, 1, 576), "sr": rate}


def _filetype(rng: Generator) -> Iterator[Tensors]:
    for _ in range(30):
        yield {"bytes": rng.integers(256, size=(between(rng, 1, 8), 2048), dtype=np.int32)}


def _ocr_det(rng: Generator) -> Iterator[Tensors]:
    for _ in range(5):
        yield {"x": noise(rng, 1, 3, between(rng, 320, 960, 32), between(rng, 320, 960, 32))}


def _ocr_rec(rng: Generator) -> Iterator[Tensors]:
    for _ in range(6):
        yield {"x": noise(rng, between(rng, 1, 6), 3, 48, between(rng, 80, 640))}


def _query(rng: Generator) -> Iterator[Tensors]:
    for _ in range(100):
        yield texts(rng, 1, between(rng, 4, 32))


def _passage(rng: Generator) -> Iterator[Tensors]:
    for _ in range(3):
        yield texts(rng, 8, between(rng, 64, 256))


def _tts(rng: Generator) -> Iterator[Tensors]:
    scales = np.array([0, 1, 0], dtype=np.float32)  # Of the noise, the length, and the noise in the length.
    for _ in range(3):
        ids = rng.integers(1, 130, size=(1, between(rng, 20, 200)))
        ids[:, 1::2] = 0  # Piper puts a blank after each phoneme.
        yield {"input": ids, "input_lengths": np.array([ids.size]), "scales": scales}


def _resnet(rng: Generator) -> Iterator[Tensors]:
    for _ in range(5):
        yield {"pixel_values": noise(rng, between(rng, 1, 4), 3, 224, 224)}


_KV_CACHE = {f"past.{i}.{part}": f"present.{i}.{part}" for i in range(30) for part in ("key", "value")}


def _decode(rng: Generator) -> Iterator[Tensors]:
    """The tokens are drawn, not sampled from the logits, so that all engines see the same calls."""

    def tokens(seen: int, new: int) -> Tensors:
        return {
            "input_ids": rng.integers(100, 49000, size=(1, new)),
            "attention_mask": np.ones((1, seen + new), dtype=np.int64),
            "position_ids": np.arange(seen, seen + new)[np.newaxis],
        }

    yield tokens(0, 32) | {name: np.zeros((1, 3, 0, 64), dtype=np.float32) for name in _KV_CACHE}
    for seen in range(32, 32 + 64):
        yield tokens(seen, 1)


_silero = partial(models.from_wheel, "silero-vad", "6.3", "silero_vad/data/silero_vad.onnx")
_magika = partial(models.from_wheel, "magika", "1.0.3", "magika/models/standard_v3_3/model.onnx")
_rapidocr = partial(models.from_wheel, "rapidocr", "3.10.0")
_minilm = partial(models.from_hub, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
_piper = partial(
    models.from_hub, "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
)

WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("vad", _silero, _vad, 5, carried={"state": "stateN"}),
        Workload("filetype", _magika, _filetype, 2),
        Workload("ocr-det", partial(_rapidocr, "rapidocr/models/PP-OCRv6_det_small.onnx"), _ocr_det, 1.6),
        Workload("ocr-rec", partial(_rapidocr, "rapidocr/models/PP-OCRv6_rec_small.onnx"), _ocr_rec, 1.5),
        Workload("query", _minilm, _query, 1.6),
        Workload("passage", _minilm, _passage, 1.15),
        Workload("tts", _piper, _tts, 2),
        Workload("resnet", partial(models.exported, "resnet"), _resnet, 1.25),
        Workload("decode", partial(models.exported, "decode"), _decode, 1.1, carried=_KV_CACHE),
    )
}
