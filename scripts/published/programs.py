"""The table of the programs' times, from what bench/programs.py printed."""

from .markdown import code, figure, table, text
from .regions import Region
from .runs import Row, Run, read_rows

BACKENDS = {"cpu": "CPU", "cuda": "GPU", "default": "Default"}


def cells(rows: list[Row]) -> list[str]:
    times = {row["backend"]: figure(float(row["seconds"]), " s") for row in rows}
    errors = [float(row["error_nm"]) for row in rows if row["error_nm"]]
    return [code(rows[0]["command"].split()[0]), text(rows[0]["problem"]), *(times.get(b, "") for b in BACKENDS),
            f"{max(errors):.2f} nm" if errors else ""]


def programs(run: Run, _: Region, __: list[str]) -> str:
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in read_rows(run.folder / "programs.csv", ("problem", "command", "backend", "seconds", "error_nm")):
        groups.setdefault((row["command"], row["problem"]), []).append(row)
    titles = ["Program", "Problem", *BACKENDS.values(), "Error"]
    return table(titles, [cells(rows) for rows in groups.values()], "llrrrr")
