#!/usr/bin/env python3
"""summary.py STUDY.csv...: prints the rates of study.py's comparisons, as the table in docs/compare.md."""

import itertools
import statistics
import sys
from pathlib import Path

from study import Row, read_rows

HEADINGS = ["Device", "Part", "Unchanged points", "Comparisons", "False alarms", "Undecided", "Longest", "Slowed call",
            "Read as", "Caught"]
PARTS = ["same", "slowed", "bursty"]


def group_of(row: Row) -> tuple[bool, str, int, int]:
    return not row["device"].startswith("NVIDIA"), row["device"], PARTS.index(row["part"]), -int(row["points"])


def describe_victims(rows: list[Row]) -> list[str]:
    """Three cells, each with a line for each victim."""
    by_victim = zip(*([victim.split(":") for victim in row["victims"].split(";") if victim] for row in rows))
    lines = [
        (
            f"{statistics.median(float(base_ns) for _, _, base_ns, _ in found) / 1000:.1f} us",
            f"{statistics.median(float(change) for _, _, _, change in found):+.2f}%",
            str(sum(verdict == "slower" for _, verdict, _, _ in found)),
        )
        for found in by_victim
    ]
    return ["<br>".join(line[cell] for line in lines) for cell in range(3)]


def describe(rows: list[Row]) -> list[str]:
    return [
        rows[0]["device"],
        f"`{rows[0]['part']}`",
        rows[0]["points"],
        str(len(rows)),
        str(sum(row["failing"] != "0" for row in rows)),
        str(sum(row["undecided"] != "0" for row in rows)),
        f"{max(float(row['seconds']) for row in rows):.0f} s",
        *describe_victims(rows),
    ]


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    try:
        rows = sorted((row for path in sys.argv[1:] for row in read_rows(Path(path))), key=group_of)
    except OSError as error:
        sys.exit(f"summary.py: {error}")
    print(f"| {' | '.join(HEADINGS)} |\n|---|---|{'--:|' * (len(HEADINGS) - 2)}")
    for _, group in itertools.groupby(rows, group_of):
        print(f"| {' | '.join(describe(list(group)))} |")


if __name__ == "__main__":
    main()
