"""The generated regions of a Markdown page.

    <!-- figures: KIND RUN WORDS...
    [LABEL: ]CASE AXIS=VALUES...
    -->
    what the generator wrote
    <!-- /figures -->
"""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Union

from . import Error

START, END = "<!-- figures:", "<!-- /figures -->"
FENCE = re.compile(r" {0,3}(```+|~~~+)")


@dataclass
class Named:
    """A problem as a marker names it."""

    label: str
    case: str
    axes: dict[str, str]
    words: list[str]  # The axes as they were written, such as "nx=ny=2^10".


@dataclass
class Region:
    page: Path
    line: int
    marker: str
    body: str

    def heading(self) -> tuple[str, str, list[str]]:
        """The kind, the run, and the words that are the kind's own."""
        words = self.lines()[0].split()
        if len(words) < 2:
            raise Error("a marker starts with a kind and a run, such as: rates h200")
        return words[0], words[1], words[2:]

    def lines(self) -> list[str]:
        return self.marker[len(START) : self.marker.index("-->")].split("\n")

    def problems(self) -> list[Named]:
        named = [problem for line in self.lines()[1:] if line.strip() for problem in expand(line)]
        if not named:
            raise Error("the marker names no problem")
        return named


def plain_value(value: str) -> str:
    power = re.fullmatch(r"2\^(\d\d?)", value)
    return str(2 ** int(power[1])) if power else value


def expand(line: str) -> list[Named]:
    """As with `klab run -a`, lists multiply, and nx=ny=1,2 moves two axes together."""
    label, _, problem = line.strip().rpartition(": ")
    case, *words = problem.split()
    choices = []
    for word in words:
        names, _, values = word.rpartition("=")
        if not names or not values:
            raise Error(f"{word!r} is not AXIS=VALUES")
        choices.append([(names, value) for value in values.split(",")])
    return [
        Named(
            label,
            case,
            {name: plain_value(value) for names, value in choice for name in names.split("=")},
            [f"{names}={value}" for names, value in choice],
        )
        for choice in itertools.product(*choices)
    ]


def read_region(page: Path, lines: list[str], start: int) -> tuple[Region, int]:
    """Also gives the index of the end marker."""
    body = None
    for at in range(start, len(lines)):
        if at > start and lines[at].startswith(START):
            break
        if body is None and lines[at].rstrip().endswith("-->"):
            body = at + 1
        elif body is not None and lines[at].strip() == END:
            return Region(page, start + 1, "".join(lines[start:body]), "".join(lines[body:at])), at
    raise Error(f"{page}:{start + 1}: the marker needs its -->, and then a line {END}")


def read_page(page: Path) -> list[Union[str, Region]]:
    """The page's own lines, and its regions. A marker in a code block is only an example."""
    try:
        lines = page.read_text(encoding="utf-8").splitlines(keepends=True)
    except UnicodeDecodeError as error:
        raise Error(f"{page} is not UTF-8: {error}") from None
    parts: list[Union[str, Region]] = []
    fence, at = "", 0
    while at < len(lines):
        if not fence and lines[at].startswith(START):
            region, at = read_region(page, lines, at)
            parts.append(region)
        elif not fence and lines[at].strip() == END:
            raise Error(f"{page}:{at + 1}: no line {START} ... starts this region")
        elif found := FENCE.match(lines[at]):
            fence = found[1] if not fence else "" if found[1].startswith(fence) else fence
        parts.append(lines[at])
        at += 1
    return parts


def page_text(parts: list[Union[str, Region]]) -> str:
    return "".join(part if isinstance(part, str) else part.marker + part.body for part in parts)
