"""A decoding step at long contexts, with the KV cache grown in place and copied: `-m benchmarks.kv_cache`."""

import statistics
import time

import numpy as np

import rabbet
from benchmarks import machine
from benchmarks.engines import load_onnxruntime
from benchmarks.report import markdown
from benchmarks.workloads import WORKLOADS, Run

_DECODE = WORKLOADS["decode"]
_STEPS = 16


def _median_step(run: Run, context: int) -> str:
    """The first two steps move the cache, as one in 256 of the later ones does, and so are not typical."""
    tokens = [
        {
            "input_ids": np.array([[seen]]),
            "attention_mask": np.ones((1, seen + 1), dtype=np.int64),
            "position_ids": np.array([[seen]]),
        }
        for seen in range(context, context + _STEPS)
    ]
    tokens[0] |= {name: np.full((1, 3, context, 64), 0.1, dtype=np.float32) for name in _DECODE.carried}
    ends = [time.perf_counter() for _ in _DECODE.play(run, tokens)]
    return f"{statistics.median(np.diff(ends[1:])) * 1e3:.1f} ms"


def main() -> None:
    engines: dict[str, Run] = {
        "in place": rabbet.load(_DECODE.model(), threads=1).run,
        "copied": rabbet.load(_DECODE.model(), threads=1, extend_in_place=False).run,
        "ONNX Runtime": load_onnxruntime(_DECODE.model(), threads=1).run,
    }
    with machine.pinned(1):
        rows = [
            {"tokens": str(context)} | {name: _median_step(run, context) for name, run in engines.items()}
            for context in (128, 1024, 4096)
        ]
    print(markdown(rows))


if __name__ == "__main__":
    main()
