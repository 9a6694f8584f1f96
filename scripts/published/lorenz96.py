"""The table of the Lorenz-96 study, from the summary.csv of `klab-lorenz96 --study`."""

from . import Error
from .markdown import figure, table, text
from .regions import Region
from .runs import Row, Run, read_rows

COLUMNS = ("codec", "passes_spread_at", "doubling_time", "wins_from_bytes", "speed_up_at_largest")
TITLES = ["Setting", "The error passes the spread at t", "It doubles in", "Beats a plain transfer from", "Speed-up"]


def cells(row: Row) -> list[str]:
    codec, passes, doubles, wins, speed_up = (row[column] for column in COLUMNS)
    return [
        text(codec),
        f"{float(passes):.2f}" if passes else "never",
        f"{float(doubles):.2f}" if doubles else "no fit",
        figure(float(wins) / 1e6, " MB") if wins else "never",
        figure(float(speed_up or "nan")),
    ]


def study(run: Run, _: Region, __: list[str]) -> str:
    path = run.folder / "study.csv"
    try:
        rows = [cells(row) for row in read_rows(path, COLUMNS)]
    except ValueError as error:
        raise Error(f"{path}: {error}") from None
    return f"{text(run.device)}:\n\n" + table(TITLES, rows, "lrrrr")
