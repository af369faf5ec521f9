"""Speed-ups as a bar chart."""

import statistics
import sys
from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.measure import Result


def draw(results: list[Result], file: Path) -> None:
    timed = [result for result in results if result.speedups()]
    if not timed:
        print(f"{file} is not drawn: a speed-up needs the times of Rabbet and of a peer", file=sys.stderr)
        return
    names = list(dict.fromkeys(result.workload for result in timed))
    counts = sorted({result.threads for result in timed})
    height = 0.8 / len(counts)
    figure, axes = plt.subplots(figsize=(7, 1 + 0.4 * len(names)), layout="constrained")
    for place, threads in enumerate(counts):
        runs = [result for result in timed if result.threads == threads]
        rows = [names.index(result.workload) - 0.4 + (place + 0.5) * height for result in runs]
        medians = [statistics.median(result.speedups()) for result in runs]
        bars = axes.barh(rows, medians, height, label=f"{threads} thread(s)")
        axes.bar_label(bars, fmt="%.2fx", padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel("Speed-up over the faster of ONNX Runtime and OpenVINO")
    axes.legend(loc="center right")
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rabbet"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
