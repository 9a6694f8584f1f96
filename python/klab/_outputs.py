"""From what a function returns to the buffers that the harness compares."""

import ctypes
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._arguments import Buffer, Signature
from ._errors import WrongResult
from ._frameworks import NUMPY, Array, Framework, framework_of
from ._memory import Layout, Memory, Place, backend_of
from ._trees import leaves_of

_NUMBERS = {bool: ("bool", "?"), int: ("int64", "q"), float: ("float64", "d"), complex: ("complex128", "dd")}


class Value(NamedTuple):
    """One returned array or number."""

    array: Array
    place: Place
    framework: Framework
    name: str
    has_key: bool

    @property
    def is_number(self) -> bool:
        return isinstance(self.array, ctypes.Array)

    @property
    def is_virtual(self) -> bool:
        """Its memory holds only a part of its values, or the values before their sign is changed."""
        layout = self.place.layout
        is_repeated = layout.count > 0 and any(n > 1 and stride == 0 for n, stride in zip(layout.shape, layout.strides))
        return is_repeated or self.framework.resolved(self.array) is not self.array


def _value_of(leaf: Any, name: str, has_key: bool) -> Value | None:
    if type(leaf) in _NUMBERS:
        dtype, code = _NUMBERS[type(leaf)]
        stored = ctypes.create_string_buffer(struct.pack(code, *[leaf.real, leaf.imag][: len(code)]))
        return Value(stored, Place(Layout(dtype, (), ()), ctypes.addressof(stored), None), NUMPY, name, has_key)
    if type(leaf).__module__ in (NUMPY.name, "ml_dtypes") and isinstance(leaf, NUMPY.library.generic):
        leaf = NUMPY.library.asarray(leaf)
    framework = framework_of(leaf)
    return Value(leaf, framework.locate(leaf), framework, name, has_key) if framework else None


class Returned:
    """A function's result, less the output arguments that it hands back."""

    def __init__(self, result: object, arguments: Sequence[Buffer], memories: Sequence[Memory]) -> None:
        self.values: list[Value] = []
        self.strangers: list[str] = []  # The types of what is no array. A Triton launch returns its kernel.
        self.unnamed = [index for index, buffer in enumerate(arguments) if buffer.is_output]
        for leaf, name, has_key in leaves_of(result, "result"):
            value = _value_of(leaf, name, has_key)
            if not value:
                self.strangers += [] if type(leaf).__name__ in ("NoneType", "CompiledKernel") else [type(leaf).__name__]
                continue
            place = value.place.start, value.place.layout
            same = [i for i in self.unnamed if (memories[i].address, arguments[i].layout) == place]
            if same:
                self.unnamed.remove(same[0])
            else:
                self.values.append(value)

    def targets(self, signature: Signature) -> list[int]:
        """The buffer of each value, by its key or else in order. New arrays for the output arguments come first."""
        first = len(signature.arguments)
        own = {buffer.name: first + index for index, buffer in enumerate(signature.results)}
        if len(self.values) not in (len(own), len(self.unnamed) + len(own)):
            raise WrongResult(f"it returned {self}, where the reference has {len(own) or len(self.unnamed)}")
        stand_ins = self.unnamed[: len(self.values) - len(own)]
        rest = self.values[len(stand_ins) :]
        if not signature.has_keys or not any(value.has_key for value in rest):
            return stand_ins + list(own.values())
        if {value.name for value in rest} != own.keys():
            raise WrongResult(f"it returned {', '.join(v.name for v in rest)}, and the reference {', '.join(own)}")
        return stand_ins + [own[value.name] for value in rest]

    def __str__(self) -> str:
        arrays = f"{len(self.values)} array{'' if len(self.values) == 1 else 's'}"
        if not self.strangers:
            return arrays
        return f"{arrays} and a {self.strangers[0]}, which is no plain array and could be computed after the timer"


def deliver(value: Value, buffer: Buffer, memory: Memory, stream: int | None) -> Array:
    """Enqueues the copy. `stream` is the frameworks' current one. Keep what it returns until the copy is done."""
    layout = value.place.layout
    if (layout.dtype, layout.shape) != (buffer.layout.dtype, buffer.layout.shape):
        raise WrongResult(f"{buffer.name} is {layout}, expected {buffer.layout}")
    array, start = value.array, value.place.start
    if not value.is_number:
        array = value.framework.row_major(array)
        start = value.framework.locate(array).start
    if stream is None and value.place.gpu is not None:
        value.framework.wait(array)
    if buffer.layout.is_row_major:
        _native.copy(backend_of(memory.gpu), memory.address, start, buffer.layout.bytes, stream)
    else:
        buffer.framework.assign(buffer.framework.array_on(memory, buffer.layout), array)
    return array
