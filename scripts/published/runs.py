"""The rows of a run or of a profile, grouped by problem. docs/format.md has the columns."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional
from urllib.parse import unquote

from . import Error

Row = dict[str, str]
PROBLEM_COLUMNS = ("case", "params", "backend", "cache")
TIMED = ("ok", "unchecked")
PEER = "peer-"


def number(row: Row, column: str) -> float:
    """NaN for a cell that is empty, as one that could not be measured is."""
    try:
        return float(row.get(column) or "nan")
    except ValueError:
        raise Error(f"{row['case']} {row['params']}: {column} is {row[column]!r}, not a number") from None


def fastest(rows: list[Row]) -> Optional[Row]:
    timed = [row for row in rows if row["status"] in TIMED and number(row, "median_ns") > 0]
    return min(timed, key=lambda row: number(row, "median_ns")) if timed else None


@dataclass
class Problem:
    case: str
    params: str
    backend: str
    cache: str
    rows: list[Row]

    def __str__(self) -> str:
        return f"{self.case} {self.params}"

    def axes(self) -> dict[str, str]:
        pairs = (word.partition("=") for word in self.params.split())
        return {unquote(name): unquote(value) for name, _, value in pairs}

    def rows_of(self, variant: str) -> list[Row]:
        return [row for row in self.rows if row["variant"] == variant]

    def best(self, variant: str) -> Row:
        """The variant at its best shape and knobs."""
        row = fastest(self.rows_of(variant))
        if row is None:
            statuses = " or ".join(sorted({row["status"] for row in self.rows_of(variant)})) or "missing"
            raise Error(f"{self} has no time for {variant}, which is {statuses}")
        return row

    def best_peers(self) -> list[Row]:
        """The fastest, and for a codec each slower one that compresses better than all before it."""
        best, left = [], [row for row in self.rows if row["variant"].startswith(PEER)]
        while peer := fastest(left):
            best.append(peer)
            left = [row for row in left if number(row, "ratio") > number(peer, "ratio")]
        return best


def read_rows(path: Path, columns: tuple[str, ...]) -> list[Row]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, strict=True)
            missing = [column for column in columns if column not in (reader.fieldnames or ())]
            if missing:
                raise Error(f"{path} has no column {missing[0]}")
            rows = []
            for row in reader:
                if None in row or None in row.values():
                    raise Error(f"{path}:{reader.line_num}: the row does not have the header's columns")
                rows.append(row)
            return rows
    except (UnicodeDecodeError, csv.Error) as error:
        raise Error(f"{path} is not CSV in UTF-8: {error}") from None


def read_problems(path: Path, *columns: str) -> list[Problem]:
    """In the file's order. It must have these `columns`, beside the key's."""
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in read_rows(path, (*PROBLEM_COLUMNS, "variant", *columns)):
        groups.setdefault(tuple(row[column] for column in PROBLEM_COLUMNS), []).append(row)
    return [Problem(case, params, backend, cache, rows) for (case, params, backend, cache), rows in groups.items()]


def read_results(path: Path) -> list[Problem]:
    """`path` is a run's folder, or its CSV."""
    return read_problems(path / "results.csv" if path.is_dir() else path, "status", "median_ns", "q1_ns", "q3_ns")


def time_ratio(over: Row, under: Row) -> float:
    return number(over, "median_ns") / number(under, "median_ns")


class Run:
    """A published run: one device's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problems = read_results(folder / "results.csv")
        try:
            self.manifest: dict[str, Any] = json.loads((folder / "run.json").read_text(encoding="utf-8-sig"))
            self.backend = "cuda" if "cuda" in self.manifest["devices"] else "cpu"
            device = self.manifest["devices"][self.backend]
            threads = "" if self.backend == "cuda" else f", {device['processors']} threads"
            self.device: str = device["name"] + threads
        except (ValueError, KeyError, TypeError) as error:
            raise Error(f"{folder / 'run.json'} does not describe a device: {error!r}") from None

    def find(self, case: str, axes: dict[str, str], among: Optional[list[Problem]] = None) -> Problem:
        """The one cold problem of the device that has these axis values, in the results or `among` a profile's."""
        found = [
            problem
            for problem in (self.problems if among is None else among)
            if (problem.case, problem.backend, problem.cache) == (case, self.backend, "cold")
            and axes.items() <= problem.axes().items()
        ]
        if len(found) == 1:
            return found[0]
        source = self.folder / ("results.csv" if among is None else "profile.csv")
        wanted = " ".join([case, *(f"{name}={value}" for name, value in axes.items())])
        if not found:
            raise Error(f"{source} has no {wanted}")
        raise Error(f"{wanted} fits several problems of {source}: " + "; ".join(problem.params for problem in found))
