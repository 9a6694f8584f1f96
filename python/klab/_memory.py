"""Arrays as libklab sees them: a type, a shape and strides, on a stretch of memory."""

import ctypes
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from . import _native
from ._errors import Error
from ._native import Backend


class ElementType(NamedTuple):
    code: int  # Its klab_type.
    width: int  # Of a whole element, in bytes.
    parts: int = 1  # A complex number is two reals.


_ORDER = "float64 float32 float16 bfloat16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 float8_e4m3fn float8_e5m2"
_WIDTHS = 8, 4, 2, 2, 1, 2, 4, 8, 1, 2, 4, 8, 1, 1
TYPES = {name: ElementType(code, _WIDTHS[code]) for code, name in enumerate(_ORDER.split())}
TYPES |= {"bool": TYPES["uint8"], "complex128": ElementType(0, 16, 2), "complex64": ElementType(1, 8, 2)}


@dataclass(frozen=True)
class Layout:
    """Strides count elements. `style` is what a framework needs to make such an array again."""

    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    style: Any = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.dtype not in TYPES:
            raise Error(f"klab cannot compare arrays of {self.dtype}; it knows {', '.join(TYPES)}")

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"

    @cached_property
    def count(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def span(self) -> int:
        """The elements from its lowest address to its highest, gaps included."""
        return self.count and 1 + sum((n - 1) * abs(stride) for n, stride in zip(self.shape, self.strides))

    @cached_property
    def bytes(self) -> int:
        return self.span * TYPES[self.dtype].width

    @cached_property
    def offset(self) -> int:
        """The bytes from its lowest address to its first element."""
        back = sum((n - 1) * -stride for n, stride in zip(self.shape, self.strides) if stride < 0)
        return self.count and back * TYPES[self.dtype].width

    @cached_property
    def is_row_major(self) -> bool:
        pairs = zip(self.shape, self.strides, row_major_strides(self.shape))
        return self.count == 0 or all(n == 1 or stride == wanted for n, stride, wanted in pairs)

    def row_major(self) -> "Layout":
        return Layout(self.dtype, self.shape, row_major_strides(self.shape), self.style)


def row_major_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Place(NamedTuple):
    """Where an array lies. `gpu` is the device's number, or None for the host."""

    layout: Layout
    first: int  # The address of its first element.
    gpu: int | None

    @property
    def start(self) -> int:
        return self.first - self.layout.offset

    def overlaps(self, start: int, count: int) -> bool:
        return max(self.start, start) < min(self.start + self.layout.bytes, start + count)


def backend_of(gpu: int | None) -> Backend:
    return Backend.CPU if gpu is None else Backend.CUDA


def copy_now(gpu: int | None, to: int, source: int, count: int) -> None:
    """Either side may be on the host."""
    _native.copy(backend_of(gpu), to, source, count, None)
    _native.stream_wait(backend_of(gpu), None)


class Memory:
    """It stays allocated for as long as this object lives. An array on it keeps it alive."""

    def __init__(self, address: int, count: int, gpu: int | None) -> None:
        self.address, self.bytes, self.gpu = address, count, gpu

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        return {"version": 2, "data": (self.address, False), "shape": (self.bytes,), "typestr": "|u1"}

    def on_host(self) -> Any:
        """With the buffer protocol."""
        array: Any = (ctypes.c_ubyte * self.bytes).from_address(self.address)
        array.owner = self
        return array

    def read(self) -> bytearray:
        contents = bytearray(self.bytes)
        copy_now(
            self.gpu, ctypes.addressof((ctypes.c_ubyte * self.bytes).from_buffer(contents)), self.address, self.bytes
        )
        return contents


class Loan(Memory):
    """One of the harness's buffers."""

    def __init__(self, address: int, count: int, gpu: int | None) -> None:
        super().__init__(address, count, gpu)
        self._return = _native.loan_return  # The module may be gone by the time that Python exits.
        _native.loan_take(address)

    def __del__(self) -> None:
        self._return(self.address)


class Allocation(Memory):
    def __init__(self, count: int, gpu: int | None) -> None:
        super().__init__(0, count, gpu)
        self._free, self._backend = _native.free, backend_of(gpu)
        address = ctypes.c_void_p()
        _native.alloc(self._backend, count, address)
        self.address = address.value or 0

    def __del__(self) -> None:
        self._free(self._backend, self.address)
