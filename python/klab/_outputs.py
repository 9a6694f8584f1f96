"""From what a function returns to the buffers that the harness compares."""

import ctypes
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._arguments import Buffer, leaves_of
from ._errors import WrongResult
from ._frameworks import NUMPY, Array, Framework, framework_of
from ._memory import Layout, Memory, Place, backend_of

_SCALARS = {bool: ("bool", "?"), int: ("int64", "q"), float: ("float64", "d")}


class Value(NamedTuple):
    """One returned array or number."""

    array: Array
    place: Place
    framework: Framework


def _value_of(leaf: Any) -> Value | None:
    if type(leaf) in _SCALARS:
        dtype, code = _SCALARS[type(leaf)]
        stored = ctypes.create_string_buffer(struct.pack(code, leaf))
        return Value(stored, Place(Layout(dtype, (), ()), ctypes.addressof(stored), None), NUMPY)
    if type(leaf).__module__ in (NUMPY.name, "ml_dtypes") and isinstance(leaf, NUMPY.library.generic):
        leaf = NUMPY.library.asarray(leaf)
    framework = framework_of(leaf)
    return Value(leaf, framework.locate(leaf), framework) if framework else None


class Returned:
    """A function's result, less the output arguments that it hands back and what is no array, such as the compiled
    kernel that a Triton launch returns."""

    def __init__(self, result: object, arguments: Sequence[Buffer], memories: Sequence[Memory]) -> None:
        self.values: list[Value] = []
        self.strangers: list[str] = []
        self.unnamed = [index for index, buffer in enumerate(arguments) if buffer.is_output]
        for leaf in leaves_of(result):
            value = _value_of(leaf)
            if not value:
                self.strangers += [] if leaf is None else [type(leaf).__name__]
                continue
            place = value.place
            same = [
                i for i in self.unnamed if (memories[i].address, arguments[i].layout) == (place.start, place.layout)
            ]
            if same:
                self.unnamed.remove(same[0])
            else:
                self.values.append(value)

    def targets(self, first_result: int, results: int) -> list[int]:
        """The buffer of each value. New arrays may stand for the output arguments, and then come first."""
        own = list(range(first_result, first_result + results))
        for targets in own, self.unnamed + own:
            if len(targets) == len(self.values):
                return targets
        raise WrongResult(f"it returned {self}, where the reference has {results or len(self.unnamed)}")

    def __str__(self) -> str:
        arrays = f"{len(self.values)} array{'' if len(self.values) == 1 else 's'}"
        if not self.strangers:
            return arrays
        return f"{arrays} and a {self.strangers[0]}, which is no plain array and could be computed after the timer"


def deliver(value: Value, buffer: Buffer, memory: Memory, stream: int | None) -> Array:
    """Enqueues the copy. Keep what it returns until that is done."""
    layout = value.place.layout
    if (layout.dtype, layout.shape) != (buffer.layout.dtype, buffer.layout.shape):
        raise WrongResult(f"{buffer.name} is {layout}, expected {buffer.layout}")
    if value.place.gpu not in (None, memory.gpu):
        raise WrongResult(f"{buffer.name} lies on GPU {value.place.gpu}, and the arguments do not")
    array, start = value.array, value.place.start
    if framework_of(array):
        array = value.framework.row_major(array)
        start = value.framework.locate(array).start
    if buffer.layout.is_row_major:
        _native.copy(backend_of(memory.gpu), memory.address, start, buffer.layout.bytes, stream)
    else:
        buffer.framework.assign(buffer.framework.array_on(memory, buffer.layout), array)
    return array
