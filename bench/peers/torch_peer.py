#!/usr/bin/env python3
"""Adds peer-torch to a run: torch.compile on each of its wave_step, lorenz96_step and elastic_step problems.

It resumes the run with torch_cases.py. Problems that already have the peer's row are left as they are.
Status: 0 fine, 1 a wrong or crashed row, 2 bad usage or input.
"""

import argparse
import json
import math
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

NAME = "peer-torch"
CASES = ("wave_step", "lorenz96_step", "elastic_step")

Row = dict[str, Any]


class Failure(Exception):
    pass


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is not a regular expression: {error}") from error


def parse_arguments() -> argparse.Namespace:
    build = os.environ.get("KLAB_BUILD_DIR") or Path(__file__).resolve().parents[2] / "build"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, metavar="RUN", help="the run's folder")
    parser.add_argument("patterns", type=pattern, nargs="*", default=[], metavar="REGEX",
                        help="only the problems that match one, in the form that --list prints")
    parser.add_argument("--list", action="store_true", help="print the problems, and measure none")
    parser.add_argument("--backend", choices=("cuda", "cpu"), help="only this back end's problems")
    parser.add_argument("--device", type=int, default=0, metavar="N", help="the GPU (default 0)")
    parser.add_argument("--max-time", type=float, default=0.3, metavar="SECONDS",
                        help="the wall cap on a point's sampling (default 0.3)")
    parser.add_argument("--build", type=Path, default=build, metavar="DIR",
                        help="klab's build folder (default $KLAB_BUILD_DIR, or build in the source tree)")
    options = parser.parse_intermixed_args()
    if not 0 < options.max_time < math.inf or options.device < 0:
        parser.error("--max-time must be positive, and --device must not be negative")
    return options


def load(options: argparse.Namespace) -> list[Row]:
    """With the package of the build that is to measure."""
    if not (options.build / "python" / "klab").is_dir():
        raise Failure(f"cannot load klab from {options.build}; ./lab build makes it, and --build names its folder")
    sys.path.insert(0, str(options.build / "python"))
    import klab

    if not (options.run / "results.csv").is_file():
        raise Failure(f"{options.run} is not a folder that holds a results.csv")
    try:
        return klab.load(options.run)
    except klab.Error as error:
        raise Failure(error) from error


def problem_of(row: Row) -> str:
    return f"{row['case']} {row['params']} {row['backend']} {row['cache']}"


def select(rows: list[Row], options: argparse.Namespace) -> dict[str, Row]:
    """Each chosen problem, with a row of it."""
    chosen = {
        problem_of(row): row
        for row in rows
        if row["case"] in CASES and options.backend in (None, row["backend"])
        if not options.patterns or any(each.search(problem_of(row)) for each in options.patterns)
    }
    if not chosen:
        raise Failure(f"{options.run} has no problem of {', '.join(CASES)} that fits the selection")
    return chosen


def require_compiler(backends: set[str], gpu: int) -> None:
    """A broken installation says nothing about a problem, and must not earn it a row."""
    try:
        import torch
        from torch_steps import compiled
    except (ImportError, OSError) as error:
        raise Failure(f"{sys.executable} cannot import PyTorch ({error}); `pip install torch` adds it") from error
    if "cuda" in backends and not torch.cuda.is_available():
        raise Failure(f"PyTorch {torch.__version__} finds no GPU; --backend cpu takes only a run's CPU problems")

    def step(x: torch.Tensor) -> None:
        x.add_(1)

    for device in (f"cuda:{gpu}" if backend == "cuda" else "cpu" for backend in backends):
        try:
            compiled(step)(torch.zeros(8, device=device))
        except Exception as error:
            needs = "a C++ compiler, and on a GPU Triton and Python.h"
            raise Failure(f"torch.compile failed (it needs {needs}): {' '.join(str(error).split())}") from error


def selections(problems: list[Row]) -> list[list[str]]:
    """Flags for `klab run`: the cross product of some problems' axes, and a filter that keeps only those problems."""
    groups = defaultdict(list)
    for row in problems:
        axes = dict(pair.split("=") for pair in row["params"].split())
        groups[row["case"], row["backend"], row["cache"], tuple(axes)].append(axes)
    all_flags = []
    for (case, backend, cache, names), group in groups.items():
        starts = ("/".join([case, *(f"{name}={axes[name]}" for name in names)]) for axes in group)
        flags = [f"^{case}$", "--backend", backend, "--cache", cache, "--variant", NAME]
        flags += [f"--axis={name}={','.join(dict.fromkeys(axes[name] for axes in group))}" for name in names]
        all_flags.append([*flags, f"--benchmark_filter=^({'|'.join(map(re.escape, starts))})/{backend}/"])
    return all_flags


def run_klab(command: list[str]) -> int:
    """Ctrl-C reaches it by itself, and it keeps its finished rows."""
    environment = os.environ | {"KLAB_PYTHON": sys.executable, "KLAB_SHARD": "none"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as child:
        signal.signal(signal.SIGINT, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def measure(problems: list[Row], options: argparse.Namespace) -> None:
    try:
        seed = json.loads((options.run / "run.json").read_bytes())["seed"]
    except (OSError, ValueError, KeyError) as error:
        raise Failure(f"cannot read the seed from {options.run / 'run.json'}: {error}") from error
    backends = {row["backend"] for row in problems}
    with ProcessPoolExecutor(1) as apart:  # This process must not hold the GPU while klab measures.
        apart.submit(require_compiler, backends, options.device).result()
    command = [str(options.build.absolute() / "klab"), "run", str(Path(__file__).with_name("torch_cases.py"))]
    command += ["--resume", f"--out={options.run}", f"--seed={seed}", f"--max-time={options.max_time}"]
    command += [f"--device={options.device}"] if "cuda" in backends else []
    for flags in selections(problems):
        before = len(load(options))
        status = run_klab(command + flags)
        if status > 2 or status == 2 and len(load(options)) == before:  # It also ends with 2 if all rows are skipped.
            sys.exit(status)


def describe(peer: Row, rows: list[Row]) -> str:
    if peer["status"] != "ok":
        return f"{peer['status']}: {problem_of(peer)}\n    {peer['reason']}"
    line = f"ok: {problem_of(peer)}: {peer['items_per_s'] / 1e9:.3g} G {peer['item']}/s"
    for row in rows:
        if row["variant"] == "auto" and row["median_ns"] and problem_of(row) == problem_of(peer):
            return f"{line}; auto is {peer['median_ns'] / row['median_ns']:.3g} times as fast"
    return line


def join_run(options: argparse.Namespace) -> int:
    rows = load(options)
    problems = select(rows, options)
    if options.list:
        print(*problems, sep="\n")
        return 0
    stored = {problem_of(row) for row in rows if row["variant"] == NAME}
    if problems.keys() - stored:
        measure([row for problem, row in problems.items() if problem not in stored], options)
    rows = load(options)
    peers = [row for row in rows if row["variant"] == NAME and problem_of(row) in problems]
    print(*(describe(peer, rows) for peer in peers), sep="\n")
    return int(any(peer["status"] in ("wrong", "crashed") for peer in peers))


def main() -> int:
    try:
        return join_run(parse_arguments())
    except Failure as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
