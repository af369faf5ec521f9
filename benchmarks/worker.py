"""An engine in a process of its own: idle thread pools spin, and a crash must not end the whole run."""

import gc
import importlib
import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar

from benchmarks.engines import ENGINES, Session
from benchmarks.workloads import Workload

if TYPE_CHECKING:
    from benchmarks.accuracy import Accuracy

Result = TypeVar("Result")


class EngineError(Exception):
    """An engine refused a model or a call, or died. It holds text only, so that it can cross processes."""


class Bench:
    """What happens inside the process. Stream 0 is for checking and warming up."""

    def __init__(self, engine: str, workload: Workload, threads: int, seed: int, cache: Path) -> None:
        self._workload, self._seed = workload, seed
        model, first_feed = workload.model(), next(workload.stream(seed))
        importlib.import_module(engine)
        start = time.perf_counter()
        self._session: Session = ENGINES[engine](model, threads, cache, workload.precision)
        self._session.run(first_feed)
        self._until_first_result = time.perf_counter() - start
        self._session.wait()

    def startup(self) -> float:
        """Seconds from loading to the first result, less one steady call of the same shape."""
        feed = next(self._workload.stream(self._seed))
        start = time.perf_counter()
        self._session.run(feed)
        return self._until_first_result - (time.perf_counter() - start)

    def accuracy(self) -> "Accuracy":
        from benchmarks import accuracy  # Here, so that it stays out of the timed processes' memory.

        return accuracy.check(self._workload, self._session.run, self._seed)

    def time_stream(self, index: int) -> float:
        gc.disable()
        seconds = self._workload.mean_call(self._session.run, list(self._workload.stream(self._seed, index)))
        gc.enable()
        self._session.wait()  # Background work must not run into another engine's turn.
        return seconds

    def peak_memory(self) -> int:
        """In bytes. Unlike getrusage's figure, this one does not start from the parent's."""
        (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        return int(kibibytes) * 1024


class Worker(ProcessPoolExecutor):
    """The handle to such a process. The model is loaded by the first `call`."""

    _bench: ClassVar[Bench | None] = None

    def __init__(self, make_bench: Callable[[], Bench]) -> None:
        super().__init__(max_workers=1, mp_context=multiprocessing.get_context("spawn"))
        self._make_bench = make_bench

    def call(self, method: Callable[..., Result], *arguments: object) -> Result:
        """Calls a method of the process's Bench."""
        try:
            return self.submit(Worker._serve, self._make_bench, method, *arguments).result()
        except BrokenProcessPool as error:
            raise EngineError("its process died") from error

    @staticmethod
    def _serve(make_bench: Callable[[], Bench], method: Callable[..., Result], *arguments: object) -> Result:
        try:
            Worker._bench = Worker._bench or make_bench()
            return method(Worker._bench, *arguments)
        except Exception as error:
            raise EngineError(" ".join(f"{type(error).__name__}: {error}".split())) from None
