#!/usr/bin/env python3
"""Holds klab's timers, flush and limits against nvbench and Nsight, on this machine's GPU.

It writes each step's files and log into OUT, the times into OUT/timers.csv, and all tables into OUT/tables.md. A
step that fails, as one does whose tool is not installed, leaves its cells empty and makes the status 1. A second start
does only what is left.
"""

import argparse
import csv
import json
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = ["saxpy", "rmsnorm", "distinct", "gemm"]
MOST_PERCENT = 105
STEP_SECONDS = 45  # So that one step which hangs leaves time for the others.
LIMITS_SHARE = 0.4  # Of the time, kept for the last steps.
GRACE_SECONDS = 10
TIMERS = {
    "cold_events_ns": "Cold: klab, events",
    "cold_nvbench_ns": "nvbench",
    "cold_cupti_ns": "klab, CUPTI",
    "cold_ncu_ns": "Nsight Compute",
    "hot_events_ns": "Hot: klab, events",
    "hot_cupti_ns": "klab, CUPTI",
    "hot_nsys_ns": "Nsight Systems",
}

Row = dict[str, str]
Point = tuple[str, str, str]  # Case, parameters and variant.
Times = dict[Point, float]


class Study:
    def __init__(self, options: argparse.Namespace) -> None:
        self.build: Path = options.build.resolve()
        self.out: Path = options.out.resolve()
        self.backend: str = options.backend
        self.deadline = 0.0
        self.failed: list[str] = []
        self.out.mkdir(parents=True, exist_ok=True)

    def step(self, name: str, command: Sequence[str | Path], seconds: float = STEP_SECONDS) -> None:
        """Ctrl-C ends a step that is out of time, since klab then keeps its finished rows."""
        done, started = self.out / f"{name}.done", time.monotonic()
        seconds = min(seconds, self.deadline - started)
        if done.exists():
            return
        outcome = "no time is left"
        if seconds > 0:
            with (self.out / f"{name}.log").open("w") as log:
                try:
                    process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT)
                    outcome = f"status {status}" if (status := process.wait(seconds)) else "done"
                except OSError as error:
                    outcome = str(error)
                except subprocess.TimeoutExpired:
                    outcome = "out of time"
                    stop(process)
        print(f"{name}: {outcome}, after {time.monotonic() - started:.0f} s", file=sys.stderr)
        if outcome == "done":
            done.touch()
        else:
            self.failed.append(f"{name} ({outcome})")

    def klab(self, name: str, *arguments: str | Path, seconds: float = STEP_SECONDS) -> None:
        again = "--resume" if arguments[0] == "run" else "--overwrite"
        flags = ["--quiet", "--backend", self.backend, "--out", str(self.out / name), again]
        self.step(name, [self.build / "klab", *arguments, *flags], seconds)

    def rows(self, name: str, file: str = "results.csv") -> list[Row]:
        path = self.out / name / file
        if not path.exists():
            return []
        with path.open(newline="") as text:
            return [row for row in csv.DictReader(text) if not row["case"].startswith("ceiling_")]

    def times(self, name: str, file: str = "results.csv", column: str = "median_ns") -> Times:
        rows = [row for row in self.rows(name, file) if row[column] and not row.get("kernel")]
        return {(row["case"], row["params"], row["variant"]): float(row[column]) for row in rows}


def stop(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)
    try:
        process.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def measure_timers(study: Study) -> None:
    cases = HERE / "timed_cases.cu"
    for cache in ("cold", "hot"):
        for timer in ("events", "cupti"):
            study.klab(f"{timer}-{cache}", "run", cases, "--timer", timer, "--cache", cache, "--max-time", "0.1")
    study.klab("nsys", "profile", cases, "--tool", "nsys", "--variant", "plain", "--max-time", "0.05")
    study.klab("ncu", "profile", cases, "--tool", "ncu", "--variant", "plain", "--max-time", "0.05", "--cache", "cold")

    library = study.out / "timed_library.so"
    points = [f"{case}={params[2:]}" for case, params, variant in study.times("events-cold") if variant == "plain"]
    flags = ["-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC"]
    study.step("nvcc", ["nvcc", *flags, HERE / "timed_library.cu", "-o", library])
    study.step("nvbench", [sys.executable, HERE / "timed_nvbench.py", library, study.out / "nvbench.json", *points])
    study.klab("energy", "run", cases, "--energy", "--benchmark_filter=n=(64|524288|67108864)/")


def measure_limits(study: Study) -> None:
    for example in EXAMPLES:
        study.klab(f"limits-{example}", "run", study.build / "examples" / f"{example}.so", "--max-time", "0.02")
    study.klab("limits-shipped", "run", "--max-time", "0.02", seconds=float("inf"))


def nvbench_times(path: Path) -> Times:
    times: Times = {}
    for benchmark in json.loads(path.read_text())["benchmarks"] if path.exists() else []:
        for state in benchmark["states"]:
            summaries = {summary["tag"]: summary for summary in state["summaries"] or []}
            summary = summaries.get("nv/cold/time/gpu/median") or summaries.get("nv/cold/time/gpu/mean")
            if summary:
                point = (benchmark["name"], f"n={state['axis_values'][0]['value']}", "plain")
                times[point] = round(1e9 * float(summary["data"][0]["value"]))
    return times


def table(heading: str, titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [titles, ["---"] + ["--:"] * (len(titles) - 1), *rows]
    return f"{heading}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def write_times(path: Path, device: str, columns: dict[str, Times]) -> None:
    points = dict.fromkeys(point for times in columns.values() for point in times)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["device", "case", "params", "variant", *columns])
        writer.writerows([device, *point, *(times.get(point, "") for times in columns.values())] for point in points)


def time_table(path: Path) -> str:
    """The table in docs/timers.md."""
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    cells = (
        [name_of(row).removesuffix(" plain"), *(row[key] and f"{float(row[key]) / 1e3:.2f}" for key in TIMERS)]
        for row in rows
    )
    return table(f"{rows[0]['device'] if rows else 'No device'}, in us:", ["Kernel", *TIMERS.values()], cells)


def name_of(row: Row) -> str:
    return " ".join(row[column] for column in ("case", "params", "variant", "block") if row.get(column))


def limits_table(study: Study) -> str:
    rows = [row for name in [*EXAMPLES, "shipped"] for row in study.rows(f"limits-{name}") if row["limit_pct"]]
    rows.sort(key=lambda row: -float(row["limit_pct"]))
    over = sum(float(row["limit_pct"]) > MOST_PERCENT for row in rows)
    if over:
        study.failed.append(f"{over} rows over {MOST_PERCENT}% of their limit")
    heading = f"Of {len(rows)} cold rows with a limit, {over} are over {MOST_PERCENT}% of it. The highest:"
    highest = ([name_of(row), row["limit_pct"], row["limit_by"]] for row in rows[: over + 5])
    return table(heading, ["Point", "Of the limit, %", "Limit"], highest)


def tables(study: Study) -> list[str]:
    columns = {
        "cold_events_ns": study.times("events-cold"),
        "cold_nvbench_ns": nvbench_times(study.out / "nvbench.json"),
        "cold_cupti_ns": study.times("cupti-cold"),
        "cold_ncu_ns": study.times("ncu", "counters.csv", "ncu_ns"),
        "hot_events_ns": study.times("events-hot"),
        "hot_cupti_ns": study.times("cupti-hot"),
        "hot_nsys_ns": study.times("nsys", "trace.csv", "span_ns"),
    }
    write_times(study.out / "timers.csv", " and ".join({row["device"] for row in study.rows("events-cold")}), columns)
    energy = ([name_of(row), row["joules"], row["watts"]] for row in study.rows("energy"))
    return [
        time_table(study.out / "timers.csv"),
        table("Energy.", ["Kernel", "J", "W"], energy),
        limits_table(study),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--build", type=Path, default=Path("build"), help="a build folder with the examples")
    parser.add_argument("--seconds", type=float, default=220, help="when to stop (default 220)")
    parser.add_argument("--backend", default="cuda", choices=["cuda", "cpu"], help="cpu only tries the script out")
    options = parser.parse_args()
    study = Study(options)
    study.deadline = time.monotonic() + (1 - LIMITS_SHARE) * options.seconds
    measure_timers(study)
    study.deadline += LIMITS_SHARE * options.seconds
    measure_limits(study)
    text = "\n".join(tables(study))
    if study.failed:
        text += f"\nFailed or not finished: {', '.join(study.failed)}.\n"
    (study.out / "tables.md").write_text(text)
    print(text, end="")
    sys.exit(bool(study.failed))


if __name__ == "__main__":
    main()
