"""One backend of torch.compile with one model, inside its process."""

import functools
import gc
import os
import time
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import torch._functorch.aot_autograd
import torch._inductor.config

import rabbet.torch
from benchmarks.torch_workloads import WORKLOADS


def _cpu_seconds() -> float:
    """With those of finished child processes, such as Inductor's C++ compiler."""
    return sum(os.times()[:4])


class TorchBench:
    """Stream 0 is for compiling and checking."""

    def __init__(
        self, backend: str, model: str, is_frozen: bool, threads: int, seed: int, cache: Path
    ) -> None:
        os.environ["RABBET_CACHE_DIR"] = str(cache / "rabbet")
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(cache / "inductor")
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        torch._inductor.config.freezing = is_frozen and backend == "inductor"
        self._workload, self._seed = WORKLOADS[model], seed
        self._model = self._workload.load()
        self._expected = self._run(self._stream(0))
        options: Any = {"freeze": is_frozen} if backend == "rabbet" else None
        self._model.forward = torch.compile(self._model.forward, backend=backend, options=options)

    def warm_up(self) -> tuple[float, float, float]:
        """The error against eager mode. Then the CPU seconds of the calls that compiled: whole, and from
        where AOTAutograd handed over its graph, which is never if its own cache had the result."""
        forward, hand_over = self._model.forward, torch._functorch.aot_autograd.aot_stage2_compile
        whole, after = [], []
        handed: list[float] = []

        def note_and_hand_over(*arguments: Any) -> Any:
            handed.append(_cpu_seconds())
            return hand_over(*arguments)

        @functools.wraps(forward)
        def timed(*args: Any, **kwargs: Any) -> Any:
            start = _cpu_seconds()
            result = forward(*args, **kwargs)
            if handed:
                whole.append(_cpu_seconds() - start)
                after.append(_cpu_seconds() - handed[0])
                handed.clear()
            return result

        with (
            mock.patch.object(self._model, "forward", timed),
            mock.patch.object(torch._functorch.aot_autograd, "aot_stage2_compile", note_and_hand_over),
        ):
            results = self._run(self._stream(0))
        pairs = zip(results, self._expected, strict=True)
        error = max(
            float((actual - expected).abs().max() / expected.abs().max()) for actual, expected in pairs
        )
        self.time_stream(0)
        return error, sum(whole), sum(after)

    def time_stream(self, index: int) -> float:
        """Mean seconds a call."""
        stream = self._stream(index)
        gc.disable()
        start = time.perf_counter()
        for inputs in stream:
            self._workload.call(self._model, **inputs)
        seconds = time.perf_counter() - start
        gc.enable()
        for graph in rabbet.torch.graphs():
            for model in graph.models:
                model.wait()  # Background work must not run into the other backend's turn.
        return seconds / len(stream)

    def _stream(self, index: int) -> list[dict[str, Any]]:
        torch.manual_seed(1000 * self._seed + index)
        return self._workload.draw()

    def _run(self, stream: list[dict[str, Any]]) -> list[torch.Tensor]:
        return [self._workload.call(self._model, **inputs) for inputs in stream]
