"""A stored run as Python's own values."""

import os
import re
from typing import Any
from urllib.parse import unquote

from . import _native

Row = dict[str, Any]

_COUNTS = "samples", "inputs", "registers", "shared_bytes", "local_bytes"


def _typed(text: str) -> object:
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?\d+(\.\d*)?(e[-+]?\d+)?", text) else text


def widen(row: Row) -> Row:
    """Gives each axis and knob a key of its own."""
    row |= {name: int(row[name]) for name in _COUNTS if row.get(name) is not None}
    for prefix, column in ("axis_", "params"), ("knob_", "knobs"):
        for name, _, value in (pair.partition("=") for pair in row[column].split()):
            name = unquote(name)
            row[prefix + name if name in row else name] = _typed(unquote(value))
    return row


def load(run: str | os.PathLike[str], *, ceilings: bool = False) -> list[Row]:
    """The rows of a run's folder or CSV, ready for `pandas.DataFrame`.

    Each has the columns of results.csv, with None for a missing number, and a key for each axis and each knob that was
    set. Where a column has that name, the key begins with "axis_" or "knob_". The rows that measure the device's
    ceilings are left out unless they are asked for.
    """
    rows = _native.json_from(_native.read_rows, os.fsencode(run))
    return [widen(row) for row in rows if ceilings or not row["case"].startswith("ceiling_")]
