"""Published models of other families. They show whether a gain is general, so tune on none of them."""

from collections.abc import Callable, Iterator
from functools import partial

from numpy.random import Generator

from benchmarks import models
from benchmarks.workloads import Tensors, Workload, between, noise


def _images(calls: int, most: int, size: tuple[int, int], rng: Generator) -> Iterator[Tensors]:
    for _ in range(calls):
        yield {"pixel_values": noise(rng, between(rng, 1, most), 3, *size)}


def _texts(longest: dict[str, int], rng: Generator) -> Iterator[Tensors]:
    for _ in range(8):
        yield {
            name: rng.integers(1000, 30000, size=(1, between(rng, 8, most))) for name, most in longest.items()
        }


_STREAMS: dict[str, Callable[[Generator], Iterator[Tensors]]] = {
    "mobilenet": partial(_images, 100, 4, (224, 224)),
    "dino": partial(_images, 4, 2, (224, 224)),
    "detr": partial(_images, 2, 1, (480, 640)),
    "mpnet": partial(_texts, {"input_ids": 128}),
    "gpt": partial(_texts, {"input_ids": 128}),
    "t5": partial(_texts, {"input_ids": 128, "decoder_input_ids": 32}),
}
OTHERS = {name: Workload(name, partial(models.exported, name), draw, 1) for name, draw in _STREAMS.items()}
