"""The command line of `./dev bench`."""

import argparse
import dataclasses
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks import engines, machine, report
from benchmarks.formats import FORMATS
from benchmarks.matmul import PRODUCTS
from benchmarks.measure import Settings, measure
from benchmarks.operator_cases import FAMILIES
from benchmarks.others import MORE, UNSEEN
from benchmarks.overheads import measure_overheads
from benchmarks.workloads import WORKLOADS

SUITES = {"workloads": WORKLOADS, "more": MORE, "unseen": UNSEEN, "formats": FORMATS}
ALL_WORKLOADS = WORKLOADS | MORE | UNSEEN | FORMATS
TORCH_MODELS = ["minilm", "gpt2", "vit", "whisper", "resnet"]
TORCH_MODES = ["frozen", "live"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Times Rabbet beside ONNX Runtime and OpenVINO, or Inductor."
    )
    add = parser.add_argument
    add(
        "report",
        nargs="?",
        choices=[*SUITES, "matmul", "overheads", "operators", "torch"],
        default="workloads",
        help="default: workloads",
    )
    add("--workloads", nargs="+", choices=ALL_WORKLOADS, metavar="NAME", help="of %(choices)s")
    add("--families", nargs="+", choices=FAMILIES, default=FAMILIES, metavar="NAME", help="of %(choices)s")
    add("--engines", nargs="+", choices=engines.ENGINES, default=engines.ENGINES, help="default: all")
    add("--threads", nargs="+", type=int, default=[1, 2], metavar="N", help="default: 1 2")
    add("--rounds", type=int, default=5, metavar="N", help="default: %(default)s")
    add("--seed", type=int, default=0, metavar="N", help="of the streams; default: %(default)s")
    add("--avx2", action="store_true", help="hide AVX-512 from all engines")
    add("--json", type=Path, metavar="FILE", help="also write every measurement to this file")
    add("--chart", type=Path, metavar="FILE.svg", help="also draw the speed-ups")
    add = parser.add_argument_group("of the report torch").add_argument
    add("--models", nargs="+", choices=TORCH_MODELS, default=TORCH_MODELS, help="default: all")
    add("--weights", nargs="+", choices=TORCH_MODES, default=TORCH_MODES, help="default: both")
    add("--cache", type=Path, metavar="FOLDER", help="keep both backends' caches here; default: empty ones")
    arguments = parser.parse_args()
    cpus = len(os.sched_getaffinity(0))
    if not all(1 <= threads <= cpus for threads in arguments.threads):
        parser.error(f"--threads must be from 1 to {cpus}, the number of CPUs that this process may use")
    if arguments.rounds < 1 or arguments.seed < 0:
        parser.error("--rounds must be at least 1, and --seed at least 0")
    return arguments


def save(rows: Iterable[Any], file: Path | None) -> None:
    if file:
        file.write_text(json.dumps([dataclasses.asdict(row) for row in rows], indent=2))


def compare_with_inductor(arguments: argparse.Namespace, settings: Settings) -> int:
    from benchmarks import torch_compile  # Here, so that PyTorch stays out of the other engines' processes.

    results = [
        torch_compile.compare(model, mode, threads, settings, arguments.cache)
        for threads in arguments.threads
        for mode in arguments.weights
        for model in arguments.models
    ]
    print(torch_compile.describe(results))
    save(results, arguments.json)
    return int(not all(result.is_right() for result in results))


def main() -> int:
    arguments = parse_arguments()
    settings = Settings(list(arguments.engines), arguments.rounds, arguments.seed, arguments.avx2)
    if settings.avx2:
        machine.hold_to_avx2()
    if arguments.report == "torch":
        return compare_with_inductor(arguments, settings)
    if arguments.report == "overheads":
        overheads = measure_overheads(settings.rounds)
        print(report.overheads(overheads))
        save(overheads, arguments.json)
        return 0
    if arguments.report == "operators":
        from benchmarks.operators import measure_operators  # Here, so that no worker imports the engines.

        timings = measure_operators(arguments.families, settings.rounds)
        print(report.operators(timings))
        save(timings, arguments.json)
        return 0
    if arguments.report == "matmul":
        workloads, describe = PRODUCTS, report.matmul
    else:
        names = arguments.workloads or SUITES[arguments.report]
        workloads, describe = [ALL_WORKLOADS[name] for name in names], report.workloads

    results = []
    for threads in arguments.threads:
        for workload in workloads:
            print(f"Timing {workload.name} at {threads} thread(s)", file=sys.stderr)
            results.append(measure(workload, threads, settings))

    print(describe(results))
    if arguments.json:
        arguments.json.write_text(report.as_json(results, settings))
    if arguments.chart:
        from benchmarks import chart  # Here, so that no worker counts Matplotlib's memory.

        chart.draw(results, arguments.chart)
    return int(any(result.accuracy and not result.accuracy.passed for result in results))


if __name__ == "__main__":
    sys.exit(main())
