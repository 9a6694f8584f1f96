"""Checks, times and gates Triton, PyTorch, CuPy, JAX and NumPy kernels.

`bench` measures one call in this process. `case` describes a kernel for the `klab` command, and `load` reads its runs.
"""

from ._bench import Result, bench
from ._cases import Case, case, fixed, inout, out
from ._errors import Error, Skip, WrongResult
from ._extension import Extension, extend
from ._rows import load

__all__ = [
    "Case",
    "Error",
    "Extension",
    "Result",
    "Skip",
    "WrongResult",
    "bench",
    "case",
    "extend",
    "fixed",
    "inout",
    "load",
    "out",
]
