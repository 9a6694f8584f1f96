#!/usr/bin/env python3
"""Measures how often `klab ab` raises a false alarm, misses, or cannot decide, on this machine.

build    builds the shipped kernels four times into OUT/builds, each time with other unrelated code among them.
same     compares two of those builds.
slowed   compares one with another in which the points of `victim` do more work.
bursty   does that beside a process that loads the device in bursts.

Each comparison is kept in OUT/PART, and adds a row to OUT/study.csv. summary.py prints the rates.
"""

import argparse
import csv
import itertools
import json
import os
import random
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

HERE = Path(__file__).resolve().parent
MODULES = Path("tests/study")  # Within a build folder.
PADDINGS = [0, 37, 150, 613]
NEIGHBOUR_SECONDS = 600  # It is stopped after each comparison. This ends it even if the study is killed.

# By back end and part: the victims' names, and their `extra` in cases.c.
VICTIMS = {
    ("cuda", "slowed"): {"4 us, 5%": 88, "20 us, 1.5%": 136, "100 us, 1.5%": 712},
    ("cuda", "bursty"): {"20 us, 3%": 272},
    ("cpu", "slowed"): {"100 us, 3%": 1500},
    ("cpu", "bursty"): {"100 us, 3%": 1500},
}

Row = dict[str, str]


def build(options: argparse.Namespace) -> None:
    for padding in PADDINGS:
        folder = options.out / "builds" / str(padding)
        flags = f"-include {shlex.quote(str(HERE / 'padding.h'))} -DPADDING={padding}"
        settings = [f"-Dcuda_args={flags}"] if options.backend == "cuda" else ["-Dcuda=disabled"]
        if not folder.exists():
            subprocess.run(["meson", "setup", folder, HERE.parent.parent, f"-Dc_args={flags}", *settings], check=True)
        subprocess.run(["ninja", "-C", folder, MODULES / "plain.so", MODULES / "slowed.so"], check=True)


@contextmanager
def neighbour(program: Path, backend: str) -> Iterator[None]:
    with subprocess.Popen([program, backend, str(NEIGHBOUR_SECONDS)]) as process:
        try:
            yield
            if process.poll() is not None:
                sys.exit("study.py: the neighbour ended before the comparison did")
        finally:
            process.terminate()


def run_klab(command: list[str | Path]) -> str:
    """On a CPU, its calls get one thread, and the neighbour gets them all."""
    threads = {"OMP_NUM_THREADS": "1"} if "cpu" in command else {}
    done = subprocess.run(command, env=os.environ | threads, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1, 3):
        sys.exit(f"study.py: {done.stderr.strip()}")
    return done.stdout


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def summarise(folder: Path, victims: dict[str, int]) -> Row:
    rows = read_rows(folder / "comparison.csv")
    others = [row for row in rows if row["case"] != "victim"]
    found = {name: next(row for row in rows if f"/extra={extra}/" in row["point"]) for name, extra in victims.items()}
    return {
        "device": read_rows(folder / "new" / "pair-0001" / "results.csv")[0]["device"],
        "workers": str(json.loads((folder / "new" / "ab.json").read_text(encoding="utf-8"))["workers"]),
        "points": str(len(others)),
        "most_rounds": str(max(int(row["new_rounds"]) for row in rows)),
        "failing": str(sum(row["effect"] == "fails" for row in others)),
        "faster": str(sum(row["verdict"] == "faster" for row in others)),
        "undecided": str(sum(row["effect"] == "undecided" for row in others)),
        "victims": ";".join(f"{name}:{r['verdict']}:{r['base_ns']}:{r['change_pct']}" for name, r in found.items()),
    }


def append_row(path: Path, row: Row) -> None:
    is_new = not path.exists()
    with path.open("a", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(row), lineterminator="\n")
        if is_new:
            writer.writeheader()
        writer.writerow(row)


def measure(options: argparse.Namespace) -> None:
    klab, builds = options.build / "klab", options.out / "builds"
    victims = VICTIMS.get((options.backend, options.part), {})
    selection = ["--variant", "auto", "--backend", options.backend]
    selection += ["--cache", "hot"] if options.backend == "cpu" else []
    names = run_klab([klab, "list", builds / "0" / MODULES / "plain.so", "--points", *selection]).split()
    shipped = [name for name in names if not name.startswith("victim/")]
    planted = [name for name in names if any(f"/extra={extra}/" in name for extra in victims.values())]
    if not shipped:
        sys.exit(f"study.py: {builds} has no modules; `study.py build` makes them")

    folders = (options.out / options.part / f"{number:03}" for number in itertools.count(1))
    for folder in itertools.islice((f for f in folders if not f.exists()), options.count):
        base, new = random.sample(PADDINGS, 2)
        chosen = planted + random.sample(shipped, min(options.points, len(shipped)))
        command = [klab, "ab", builds / str(base) / MODULES / "plain.so"]
        command += [builds / str(new) / MODULES / ("slowed.so" if victims else "plain.so"), *selection]
        command += ["--benchmark_filter", f"^({'|'.join(map(re.escape, chosen))})$"]
        command += ["--gate", os.devnull, "--budget", options.budget, "--out", folder, "-q"]
        is_bursty = options.part == "bursty"
        with neighbour(options.build / MODULES / "neighbour", options.backend) if is_bursty else nullcontext():
            started = time.monotonic()
            run_klab(command)
            seconds = f"{time.monotonic() - started:.1f}"
        row = {"part": options.part, "builds": f"{base} {new}", "seconds": seconds, **summarise(folder, victims)}
        append_row(options.out / "study.csv", row)
        print(*row.values(), sep=", ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["build", "same", "slowed", "bursty"])
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=20, help="comparisons to add (default 20)")
    parser.add_argument("--points", type=int, default=50, help="of the shipped kernels, drawn for each (default 50)")
    parser.add_argument("--budget", default="30", help="seconds for each (default 30)")
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where klab was built (default build)")
    options = parser.parse_args()
    options.build = options.build.resolve()
    try:
        (build if options.part == "build" else measure)(options)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"study.py: {error}")


if __name__ == "__main__":
    main()
