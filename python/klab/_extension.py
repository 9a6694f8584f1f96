"""Python variants for a case that is written in C or CUDA."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from . import _cases
from ._arguments import Buffer, Signature
from ._cases import Variants
from ._errors import Error
from ._frameworks import FRAMEWORKS
from ._memory import TYPES, Layout, row_major_strides
from ._native import Backend, Role


class Extension(Variants):
    """`klab.extend` makes one."""

    def __init__(self, name: str, files: list[str], flags: list[str], arrays: str) -> None:
        super().__init__(name)
        self.files, self.flags, self.arrays = files, flags, arrays


def extend(name: str, *files: str | os.PathLike[str], arrays: ModuleType, flags: Sequence[str] = ()) -> Extension:
    """Adds Python variants to a compiled case, which keeps its axes, inputs, reference and own variants.

    files:   Its source files or its module, from this file's folder. Default: the cases that klab ships.
    arrays:  numpy, torch or cupy. A variant gets the case's buffers as such arrays, in their order.
    flags:   For the compiler.

    A variant's keyword-only parameters get the axes of their names, and `problem` gets the bytes of the case's struct.
    """
    framework = FRAMEWORKS.get(getattr(arrays, "__name__", ""))
    if not framework or framework.has_own_arrays:
        raise Error("arrays= takes the module numpy, torch or cupy")
    made = Extension(name, [os.fspath(file) for file in files], list(flags), framework.name)
    if _cases.defined is not None:
        _cases.defined.append(made)
    return made


def module_of(cases: Sequence[Variants], folder: Path) -> dict[str, list[str]] | None:
    """The one that the extensions name, if there are any."""
    modules = [
        {"files": [str(folder / file) for file in case.files], "flags": case.flags}
        for case in cases
        if isinstance(case, Extension)
    ]
    if any(module != modules[0] for module in modules):
        raise Error("all the cases that one file extends must be of one module, with the same flags")
    return modules[0] if modules else None


def signature_of(extension: Extension, request: dict[str, Any]) -> Signature:
    framework = FRAMEWORKS[extension.arrays]
    buffers = []
    for given in request["layout"]:
        dtype, shape = list(TYPES)[given["type"]], tuple(given["shape"])
        layout = Layout(dtype, shape, row_major_strides(shape), framework.style_of(dtype))
        buffers.append(Buffer(given["name"], Role(given["role"]), layout, framework))
    signature = Signature(buffers, request["device"] if request["backend"] == Backend.CUDA else None, is_checked=True)
    signature.keywords = request["values"] | {"problem": base64.b64decode(request["problem"])}
    return signature
