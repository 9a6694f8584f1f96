"""The text of each kind of region but the plots. CONTRIBUTING.md lists the kinds and the columns."""

import math
import textwrap
from typing import Callable

from . import Error
from .cliffs import Match, matches
from .lorenz96 import study
from .markdown import code, counted, duration, figure, percent, table, text
from .programs import programs
from .regions import Named, Region
from .runs import PEER, Problem, Row, Run, number, read_problems

DOUBLE_BYTES = 8
MOST_CLIFFS_SHOWN = 8
LONG_SETUP = 10  # Calls.


def sentences(words: str) -> str:
    return textwrap.fill(words, 120, break_long_words=False, break_on_hyphens=False) + "\n"


def captioned(run: Run, named: list[Named], unit: str = "") -> tuple[str, list[str]]:
    """A table's caption, and its problems' labels. What all the problems share is said once, in the caption."""
    words = [[code(problem.case), *map(text, problem.words)] for problem in named]
    shared = [word for word in words[0] if all(word in others for others in words)]
    if any(problem.label for problem in named) or shared in words:
        shared = []
    labels = [problem.label or " ".join(w for w in own if w not in shared) for problem, own in zip(named, words)]
    caption = [text(run.device), " ".join(shared), unit and f"in {unit}"]
    return sentences("; ".join(filter(None, caption)) + ":") + "\n", labels


def is_codec(problem: Problem) -> bool:
    return any(row.get("ratio") for row in problem.rows)


def unit_of(problem: Problem) -> str:
    return "GB/s of raw data" if is_codec(problem) else f"G {text(problem.rows[0].get('item') or 'item')}s/s"


def rate(problem: Problem, row: Row) -> str:
    if not is_codec(problem):
        return figure(number(row, "items_per_s") / 1e9)
    return f"{figure(number(row, 'items_per_s') * DOUBLE_BYTES / 1e9)} at {figure(number(row, 'ratio'))}:1"


def peers(problem: Problem) -> str:
    return "<br>".join(f"{rate(problem, row)} ({text(row['variant'][len(PEER):])})" for row in problem.best_peers())


def share_of_limit(problem: Problem) -> str:
    auto = problem.best("auto")
    return f"{percent(number(auto, 'limit_pct'))} {text(auto.get('limit_by', ''))}".strip()


def long_setup(problem: Problem) -> str:
    setup, call = (number(problem.best("auto"), column) for column in ("setup_ns", "median_ns"))
    return duration(setup) if setup > LONG_SETUP * call else ""


def setup_in_baselines(problem: Problem) -> str:
    return figure(number(problem.best("auto"), "setup_ns") / number(problem.best("baseline"), "median_ns"))


# By the word in a marker: the title, the alignment, and the cell.
COLUMNS: dict[str, tuple[str, str, Callable[[Problem], str]]] = {
    "baseline": ("`baseline`", "r", lambda p: rate(p, p.best("baseline"))),
    "peer": ("Peer", "r", peers),
    "auto": ("Tuned (`auto`)", "r", lambda p: rate(p, p.best("auto"))),
    "unit": ("Unit", "l", unit_of),
    "picks": ("`auto` picks", "l", lambda p: code(p.best("auto").get("chosen", "").partition(" ")[0])),
    "limit": ("Of the limit", "r", share_of_limit),
    "long-open": ("Set-up", "r", long_setup),
    "open": ("`open`", "r", lambda p: duration(number(p.best("auto"), "setup_ns"))),
    "open-in-calls": ("In `baseline` calls", "r", setup_in_baselines),
}
RATE_COLUMNS = {"baseline", "peer", "auto"}


def rates(run: Run, region: Region, columns: list[str]) -> str:
    if not columns or not set(columns) <= COLUMNS.keys():
        raise Error(f"the columns are {' '.join(columns) or 'missing'}; choose from: {' '.join(COLUMNS)}")
    named = region.problems()
    problems = [run.find(problem.case, problem.axes) for problem in named]
    units = {unit_of(problem) for problem in problems} if RATE_COLUMNS & set(columns) else set()
    chosen = [COLUMNS[column] for column in columns + ["unit"] * (len(units) > 1 and "unit" not in columns)]
    caption, labels = captioned(run, named, min(units) if len(units) == 1 else "")
    rows = [[label, *(cell(problem) for _, _, cell in chosen)] for label, problem in zip(labels, problems)]
    return caption + table(["Problem", *(c[0] for c in chosen)], rows, "l" + "".join(c[1] for c in chosen))


def stalls(row: Row) -> str:
    ranks = [name for name in ("stall1", "stall2") if row.get(name)]
    return "<br>".join(f"{code(row[name])} {percent(number(row, name + '_pct'))}" for name in ranks)


def whole(row: Row, column: str) -> str:
    return f"{number(row, column):.0f}" if row.get(column) else ""


COUNTERS: dict[str, Callable[[Row], str]] = {
    "Launches": lambda row: whole(row, "launches"),
    "Registers": lambda row: whole(row, "registers"),
    "Achieved occupancy": lambda row: percent(number(row, "occupancy_pct")),
    "SM throughput, of the peak": lambda row: percent(number(row, "sm_busy_pct")),
    "DRAM throughput, of the peak": lambda row: percent(number(row, "dram_busy_pct")),
    "DRAM / least": lambda row: figure(number(row, "dram_over_least")),
    "Bank conflicts, of all passes": lambda row: percent(number(row, "bank_conflict_pct") or math.nan),
    "Spills and local arrays": lambda row: figure(number(row, "local_bytes") / 1e6 or math.nan, " MB"),
    "Main stalls": stalls,
}


def whole_call(problem: Problem) -> Row:
    for row in problem.rows_of("auto"):
        if not row["kernel"]:
            return row
    raise Error(f"profile.csv has no row for auto at {problem}")


def profile(run: Run, region: Region, _: list[str]) -> str:
    named = region.problems()
    profiled = read_problems(run.folder / "profile.csv", "kernel", "sm_busy_pct", "dram_busy_pct")
    calls = [whole_call(run.find(problem.case, problem.axes, profiled)) for problem in named]
    caption, labels = captioned(run, named)
    titles = ["`auto`, by Nsight Compute", *labels]
    rows = [[title, *map(cell, calls)] for title, cell in COUNTERS.items()]
    return caption + table(titles, [row for row in rows if any(row[1:])], "l" + "r" * len(calls))


def bandwidth(value: float) -> str:
    return figure(value / 1e9, " GB/s")


def peak(value: float) -> str:
    return figure(value / 1e9, " Gflop/s") if value < 1e12 else figure(value / 1e12, " Tflop/s")


# By the key in run.json: the title, and the cell for that many a second.
CEILINGS: dict[str, tuple[str, Callable[[float], str]]] = {
    "copy": ("Copy", bandwidth),
    "read": ("Read", bandwidth),
    "write": ("Write", bandwidth),
    "l2": ("L2", bandwidth),
    "fp64": ("FP64", peak),
    "fp32": ("FP32", peak),
    **{f"tensor_{name.lower()}": (f"Tensor {name}", peak) for name in ("FP64", "TF32", "FP16", "BF16", "FP8")},
    "tensor_int8": ("Tensor INT8", lambda value: figure(value / 1e12, " Top/s")),
    "transfer": ("To the host", bandwidth),
    "launch": ("A queued launch", lambda value: duration(1e9 / value)),
}
CEILINGS_IN_A_TABLE = 8


def ceilings(run: Run) -> str:
    measured = run.manifest.get("ceilings", {}).get(run.backend, {})
    cells = {title: cell(measured[key]) for key, (title, cell) in CEILINGS.items() if measured.get(key)}
    for problem in run.problems:
        if (problem.case, problem.backend, problem.params) == ("ceiling_launch", "cuda", "n=1"):
            cells["One launch, timed alone"] = duration(number(problem.best("queued"), "median_ns"))
    titles = list(cells)
    parts = [titles[at : at + CEILINGS_IN_A_TABLE] for at in range(0, len(titles), CEILINGS_IN_A_TABLE)]
    return "".join("\n" + table(part, [[cells[title] for title in part]], "r" * len(part)) for part in parts)


def machine(run: Run, _: Region, title: list[str]) -> str:
    """With a title, the section's heading comes and goes with the run."""
    build, driver = run.manifest.get("build", {}), run.manifest["devices"][run.backend].get("driver")
    compilers = [build.get("c_compiler"), build.get("cuda_compiler") if run.backend == "cuda" else None]
    facts = [run.device, driver and f"driver {driver}", " and ".join(filter(None, compilers))]
    if run.manifest.get("commit"):
        facts.append(f"commit {run.manifest['commit']}" + (", with changes" if run.manifest.get("dirty") else ""))
    if run.manifest.get("merged_from"):
        facts.append(f"merged from {counted(len(run.manifest['merged_from']), 'run')}")
    statuses = [row["status"] for problem in run.problems for row in problem.rows]
    failed = statuses.count("wrong") + statuses.count("crashed")
    words = (
        f"{code(f'results/{run.folder.name}/')}: {text('; '.join(filter(None, facts)))}. "
        f"It has {counted(len(statuses), 'point')}, with {failed or 'none'} wrong or crashed."
    )
    return (f"## {' '.join(title)}\n\n" if title else "") + sentences(words) + ceilings(run)


def cliff_row(match: Match) -> list[str]:
    times = [duration(number(row, "median_ns")) if row else "none" for row in (match.baseline, match.auto)]
    pick = code((match.auto or {}).get("chosen", "").partition(" ")[0])
    return [f"{code(match.problem.case)} {text(match.problem.params)}", pick, *times, figure(match.ratio())]


def cliffs(run: Run, _: Region, __: list[str]) -> str:
    judged = matches(run.problems)
    found = [match for match in judged if match.is_cliff()]
    shown = found[:MOST_CLIFFS_SHOWN] or judged[:1]
    words = (
        f"{text(run.device)}: {counted(len(found), 'cliff')} in {counted(len(judged), 'problem')}. "
        + ("The highest ratio:" if not found else "The worst:" if len(shown) < len(found) else "")
    )
    titles = ["Problem", "`auto` picks", "`baseline`", "`auto`", "Ratio of the times"]
    return sentences(words) + "\n" + table(titles, [cliff_row(match) for match in shown], "llrrr")


KINDS: dict[str, Callable[[Run, Region, list[str]], str]] = {
    "rates": rates,
    "profile": profile,
    "machine": machine,
    "cliffs": cliffs,
    "programs": programs,
    "study": study,
}
