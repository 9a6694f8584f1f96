"""This interpreter, when the native command has started it: its settings, and the catalog of a file's cases."""

import faulthandler
import io
import json
import os
import re
import sys
from pathlib import Path
from typing import cast
from urllib.parse import quote, unquote_to_bytes

from . import _native, _project
from ._cases import Case, Variants
from ._catalog import describe_case, describe_extension
from ._errors import Error
from ._extension import Extension, module_of
from ._native import Code
from ._problem import Problem
from ._server import code_of, reason_for, users_traceback


def prepare() -> None:
    faulthandler.enable()
    cast(io.TextIOWrapper, sys.stdout).reconfigure(line_buffering=True)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX would leave the harness no memory.


def show(error: BaseException) -> None:
    print("".join(users_traceback(error).format()), end="", file=sys.stderr, flush=True)


def _escaped(path: Path | str) -> str:
    return quote(os.fsencode(path))


def unescaped(text: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(text)))


def _catalog_entry(case: Variants) -> dict[str, object]:
    """Where the arrays of its first problem lie is its back end."""
    try:
        if not case.variants:
            raise Error("it has no variants; its `variant` decorator adds one")
        if isinstance(case, Extension):
            return describe_extension(case)
        assert isinstance(case, Case)
        return describe_case(case, Problem(case, {axis.name: axis.first() for axis in case.axes}, seeds_globals=True))
    except Exception as error:
        if code_of(error) == Code.FAULT and re.search("cuda|gpu|nvidia", str(error), re.I) and not _native.has_gpu():
            return describe_case(cast(Case, case), None)
        if code_of(error) == Code.FAULT:
            show(error)
        where = "in making its first input: " if case.variants else ""
        return {"name": case.name, "fault": where + reason_for(error)}


def write_catalog(path: str, out: str, timeout: str) -> int:
    prepare()
    faulthandler.dump_traceback_later(min(float(timeout), 1e6), exit=True)
    file = Path(path)
    root = _project.root_of(file)
    try:
        cases = _project.import_cases(file, root)
        extended = module_of(cases, file.parent)
    except BaseException as error:
        show(error)
        return 1
    if not cases:
        print(f"{file.name} has no cases: put @klab.case before a function that returns the arguments", file=sys.stderr)
        return 1
    entries = [_catalog_entry(case) for case in cases]
    sources, packages = _project.survey(root)
    catalog = {
        "file": {
            "path": _escaped(file),
            "root": _escaped(root),
            "sources": [_escaped(source) for source in sources],
            "identity": _project.identity_of(sources),
        },
        "extends": extended and {name: [_escaped(word) for word in words] for name, words in extended.items()},
        "versions": _project.versions(),
        "shadowed": _project.shadowed_package(root, packages),
        "has_traceback": any("fault" in entry for entry in entries),
        "cases": entries,
    }
    Path(out).write_text(json.dumps(catalog, ensure_ascii=False), encoding="utf-8", errors="replace")
    return 0
