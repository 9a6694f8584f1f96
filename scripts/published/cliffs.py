"""A cliff is a problem at which `auto` is slower than the best `baseline` shape, by more than noise."""

import math
from dataclasses import dataclass
from typing import Optional

from . import Error
from .runs import Problem, Row, fastest, number, time_ratio

# What `klab compare` allows one run a side to drift, in harness/compare/allowance.c.
STEADY_DRIFT, UNSTEADY_DRIFT, SHORT_NS = 0.03, 0.05, 10_000


@dataclass
class Match:
    problem: Problem
    baseline: Row
    auto: Optional[Row]  # None if it is wrong, crashed or skipped.

    def ratio(self) -> float:
        return time_ratio(self.auto, self.baseline) if self.auto else math.inf

    def is_cliff(self) -> bool:
        if self.auto is None:
            return True
        quartiles_overlap = number(self.auto, "q1_ns") <= number(self.baseline, "q3_ns")
        return self.ratio() > 1 + max(drift(self.auto), drift(self.baseline)) and not quartiles_overlap


def drift(row: Row) -> float:
    is_throttled = "throttled" in row.get("flags", "").split()
    is_steady = row["backend"] == "cuda" and not is_throttled and number(row, "median_ns") >= SHORT_NS
    return STEADY_DRIFT if is_steady else UNSTEADY_DRIFT


def matches(problems: list[Problem]) -> list[Match]:
    """Each problem that has a time for `baseline` and a row for `auto`, the worst first."""
    found = []
    for problem in problems:
        baseline, autos = fastest(problem.rows_of("baseline")), problem.rows_of("auto")
        if baseline and autos:
            found.append(Match(problem, baseline, fastest(autos)))
    if not found:
        raise Error("no problem of the run has both a time for baseline and a row for auto")
    return sorted(found, key=Match.ratio, reverse=True)
