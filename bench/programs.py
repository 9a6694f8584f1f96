#!/usr/bin/env python3
"""Times the five programs from start to exit, at their originals' sizes and at ten times those, and prints a CSV.

Each runs on the CPU, on the GPU if there is one, and with its default back end. If `comet` is on the PATH, it corrects
the smaller movie too. The inputs take 11 GB in WORK, and are kept there for the next time; an output briefly takes up
to 5 GB. Status: 0 fine, 1 a program failed, 2 bad usage or a failed write.
"""

import argparse
import csv
import math
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
COLUMNS = ["problem", "command", "backend", "runs", "seconds", "error_nm"]

Maker = Callable[[Path, Path], None]  # It gets the folder to fill, and klab's build folder.


def example(script: str, size: int) -> Maker:
    def make(folder: Path, _: Path) -> None:
        subprocess.run([sys.executable, SOURCE / "examples" / script, str(size)], cwd=folder, check=True)

    return make


def pore(cells: int) -> Maker:
    """A fixed count of iterations, so that ten times the cells is ten times the work."""

    def make(folder: Path, build: Path) -> None:
        example("elastic/round_pore.py", cells)(folder, build)
        config = (folder / "config.json").read_text(encoding="utf-8")
        config = config.replace('"niter": 100000', '"niter": 10000').replace('"eiter": 1e-10', '"eiter": 0')
        (folder / "config.json").write_text(config, encoding="utf-8")

    return make


def doubles(mebibytes: int) -> Maker:
    def make(folder: Path, build: Path) -> None:
        mebibyte = array("d", (2 + math.sin(i / 1000) for i in range(2**17))).tobytes()
        with (folder / "field.f64").open("wb") as file:
            for _ in range(mebibytes):
                file.write(mebibyte)
        subprocess.run([build / "klab-gfc", "-c", "field.f64", "-o", "field.gfc"], cwd=folder, check=True)

    return make


INPUTS: dict[str, Maker] = {
    "pore-1024": pore(1024),
    "pore-3239": pore(3239),
    "doubles-512": doubles(512),
    "doubles-5120": doubles(5120),
    "movie-50": example("drift/make_movie.py", 50),
    "movie-500": example("drift/make_movie.py", 500),
}


@dataclass
class Problem:
    name: str
    command: str
    inputs: str = ""  # A key of INPUTS. Its files are linked into the folder in which the command runs.


PROBLEMS = [
    Problem("128 x 128, a million steps", "klab-wave"),
    Problem("405 x 405", "klab-wave --rows 405 --cols 405"),
    Problem("11 members, 100,000 steps", "klab-lorenz96 -t 1000"),
    Problem("111 members", "klab-lorenz96 -t 1000 -e 111"),
    Problem("512 MiB, compressing", "klab-gfc -c field.f64 -o out.gfc", "doubles-512"),
    Problem("5 GiB, compressing", "klab-gfc -c field.f64 -o out.gfc", "doubles-5120"),
    Problem("512 MiB, decompressing", "klab-gfc -d field.gfc -o out.f64", "doubles-512"),
    Problem("5 GiB, decompressing", "klab-gfc -d field.gfc -o out.f64", "doubles-5120"),
    Problem("1024 x 1024, 10,000 iterations", "klab-elastic config.json", "pore-1024"),
    Problem("3239 x 3239", "klab-elastic config.json", "pore-3239"),
    Problem("a million localisations", "klab-drift movie.csv -o corrected.csv", "movie-50"),
    Problem("ten million", "klab-drift movie.csv -o corrected.csv", "movie-500"),
]
COMET = Problem("a million localisations", "comet -i movie.csv -o corrected.csv -sv 100 -tsig 10", "movie-50")


def make_inputs(name: str, options: argparse.Namespace) -> Path:
    folder: Path = options.work / name
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=options.work) as unfinished:
            (Path(unfinished) / name).mkdir()
            INPUTS[name](Path(unfinished) / name, options.build)
            (Path(unfinished) / name).rename(folder)
    return folder


def first_of_each_frame(path: Path) -> list[list[float]]:
    """The rows are in the order of their frames, and x and y follow the frame."""
    rows, last = [], None
    with path.open(encoding="utf-8") as file:
        next(file)
        for line in file:
            if (frame := line[: line.index(",")]) != last:
                rows.append([float(cell) for cell in line.split(",")[1:3]])
            last = frame
    return rows


def drift_error(folder: Path) -> float:
    """The standard deviation of the subtracted drift from the true one, over the frames, on the worse axis."""
    tables = [first_of_each_frame(folder / name) for name in ("movie.csv", "corrected.csv", "true-drift.csv")]
    errors: list[list[float]] = [[seen[a] - left[a] - true[a] for seen, left, true in zip(*tables)] for a in (0, 1)]
    return max(statistics.pstdev(axis) for axis in errors)


def measure(problem: Problem, command: list[str], options: argparse.Namespace) -> dict[str, object]:
    """Each run has an empty folder, and prints to a file. Runs stop once they have taken --max-time."""
    inputs = list(make_inputs(problem.inputs, options).iterdir()) if problem.inputs else []
    times: list[float] = []
    error = ""
    while len(times) < options.runs and sum(times) < options.max_time:
        with tempfile.TemporaryDirectory(dir=options.work) as name, (Path(name) / "printed").open("wb") as printed:
            for path in inputs:
                (Path(name) / path.name).symlink_to(path)
            started = time.monotonic()
            subprocess.run(command, cwd=name, stdout=printed, stderr=subprocess.PIPE, check=True)
            times.append(time.monotonic() - started)
            if not error and (Path(name) / "corrected.csv").exists():
                error = f"{drift_error(Path(name)):.3f}"
    return {"problem": problem.name, "command": problem.command, "runs": len(times),
            "seconds": f"{statistics.median(times):.3f}", "error_nm": error}


def commands(options: argparse.Namespace) -> list[tuple[Problem, str, list[str]]]:
    trial = [options.build / "klab-lorenz96", "-t", "0", "--backend", "cuda", "-q"]
    trial += [part for flag in ("-o", "-j", "-m") for part in (flag, "/dev/null")]
    has_gpu = subprocess.run(trial, capture_output=True, check=False).returncode == 0
    found = []
    for problem in PROBLEMS:
        program, *words = shlex.split(problem.command)
        for backend in ["cpu", "cuda", "default"] if has_gpu else ["cpu"]:
            flags = [] if backend == "default" else ["--backend", backend]
            found.append((problem, backend, [str(options.build / program), *words, *flags]))
    if shutil.which("comet"):
        backend = "cuda" if has_gpu else "cpu"
        found.append((COMET, backend, [*shlex.split(COMET.command), "--mode", backend]))
    return [each for each in found if options.only.search(f"{each[0].command}: {each[0].name}: {each[1]}")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK", help="a folder for the inputs and outputs")
    parser.add_argument("--only", default="", metavar="REGEX", help="of 'COMMAND: PROBLEM: BACKEND' (default: all)")
    parser.add_argument("--runs", type=int, default=3, help="a time is the median of this many (default 3)")
    parser.add_argument("--max-time", type=float, default=60, metavar="SECONDS", help="or of fewer (default 60)")
    parser.add_argument("--build", type=Path, default=SOURCE / "build", help="klab's build folder (default build)")
    options = parser.parse_args()
    if options.runs < 1 or not options.max_time > 0:
        parser.error("--runs and --max-time must be positive")
    options.work, options.build = options.work.resolve(), options.build.resolve()
    try:
        options.only = re.compile(options.only)
        options.work.mkdir(parents=True, exist_ok=True)
        chosen = commands(options)
        if not chosen:
            parser.error("--only matches no command")
        writer = csv.DictWriter(sys.stdout, COLUMNS, lineterminator="\n")
        writer.writeheader()
        for problem, backend, command in chosen:
            writer.writerow(measure(problem, command, options) | {"backend": backend})
            sys.stdout.flush()
    except subprocess.CalledProcessError as error:
        sys.exit(f"programs.py: {error}\n{(error.stderr or b'').decode(errors='replace')}")
    except (OSError, re.error) as error:
        parser.exit(2, f"programs.py: {error}\n")


if __name__ == "__main__":
    main()
