#!/usr/bin/env python3
"""Measures the problems of the README's table on this machine's GPU, and prints the table.

It takes the peers that are there: nvCOMP if klab was built with it, and PyTorch and Comet if this Python has them.
Points that the folder already holds are kept. The exit status is 1 for a wrong or crashed point, and 2 for bad input.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from published import Error, tables
from published.regions import Named, Region, read_page
from published.runs import Run

ROOT = Path(__file__).resolve().parents[1]
VARIANTS = "/(baseline|auto|peer-[^/]*)(/|$)"

# The files in bench/peers that add a peer: its cases, and the packages that it needs.
PYTHON_PEERS = {
    "torch_cases.py": (["wave_step", "lorenz96_step", "elastic_step"], ["torch"]),
    "comet_cases.py": (["drift_cost"], ["torch", "comet"]),
}


def table_of(page: Path) -> Region:
    for part in read_page(page):
        if isinstance(part, Region) and part.heading()[0] == "rates":
            return part
    raise Error(f"{page} has no table of rates")


def peer_files(case: str) -> list[str]:
    for name, (cases, packages) in PYTHON_PEERS.items():
        if case in cases:
            missing = [package for package in packages if not importlib.util.find_spec(package)]
            if not missing:
                return [os.path.relpath(ROOT / "bench" / "peers" / name)]
            print(f"{case} gets no peer, since {sys.executable} lacks {' and '.join(missing)}.", file=sys.stderr)
    return []


def measure(problem: Named, options: argparse.Namespace) -> int:
    command = [str(options.klab), "run", *peer_files(problem.case), f"^{problem.case}$", "--suite=targets"]
    command += [f"--axis={name}={value}" for name, value in problem.axes.items()]
    command += [f"--benchmark_filter={VARIANTS}", f"--backend={options.backend}", f"--max-time={options.max_time}"]
    command += [f"--out={options.out}", "--resume"]
    environment = os.environ | {"KLAB_PYTHON": sys.executable}
    return subprocess.run(command, env=environment, stdout=sys.stderr, check=False).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, metavar="FOLDER", help="the run's folder")
    parser.add_argument("--max-time", default="0.5", metavar="SECONDS", help="of sampling for a point (default 0.5)")
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cuda", help="default: cuda")
    parser.add_argument("--page", type=Path, default=ROOT / "README.md", help="take this page's first table instead")
    parser.add_argument("--klab", type=Path, default=ROOT / "build" / "klab", help="default: build/klab")
    options = parser.parse_args()
    try:
        region, worst = table_of(options.page), 0
        for problem in region.problems():
            status = measure(problem, options)
            if status not in (0, 1):
                return status
            worst = max(worst, status)
        print(tables.rates(Run(options.out), region, region.heading()[2]), end="")
        return worst
    except (Error, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
