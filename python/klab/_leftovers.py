"""Memory in which a call could find an earlier call's answer. It is poisoned before each call, as an output is."""

import itertools
from collections.abc import Sequence

from . import _native
from ._arguments import Signature
from ._memory import Allocation, Memory, Place, backend_of, copy_now
from ._outputs import Value

_POISONS = 0xFF, 0x7B  # NaN or -1, and a huge number.
_SMALL_BYTES, _SMALL_BLOCKS = 2048, 16  # malloc has many free blocks of such a size to choose from.


class Leftovers:
    def __init__(self, signature: Signature, memories: Sequence[Memory]) -> None:
        self._signature, self._memories = signature, memories
        self._poisons = itertools.cycle(_POISONS)
        self._byte = 0
        self._saved: list[tuple[Value, Memory]] = []

    def _may_poison(self, value: Value) -> bool:
        place = value.place
        return (
            not value.is_number
            and value.framework.is_writable(value.array)
            and place.layout.span == place.layout.count
            and not any(place.overlaps(memory.address, memory.bytes) for memory in self._memories)
        )

    def save_lasting(self, earlier: Sequence[Value], later: Sequence[Value]) -> None:
        """Memory that two calls both return is the user's own, and gets its contents back in the end."""
        for value in filter(self._may_poison, later):
            place = value.place
            if any(place.overlaps(other.place.start, other.place.layout.bytes) for other in earlier):
                value.framework.wait(value.array)
                copy = Allocation(place.layout.bytes, place.gpu)
                copy_now(place.gpu, copy.address, place.start, copy.bytes)
                self._saved.append((value, copy))

    def restore(self) -> None:
        for value, copy in self._saved:
            value.framework.wait(value.array)
            copy_now(copy.gpu, value.place.start, copy.address, copy.bytes)

    def _poison(self, places: Sequence[Place], stream: int) -> None:
        for place in places:
            _native.fill(backend_of(place.gpu), place.start, self._byte, place.layout.bytes, stream)

    def poison_results(self, values: Sequence[Value], stream: int) -> None:
        """Before they are dropped. The function may return them again, or its allocator may."""
        self._byte = next(self._poisons)
        self._poison([value.place for value in values if self._may_poison(value)], stream)

    def poison_free_blocks(self, stream: int) -> None:
        """After that. They may hold the answer of the reference, or of another variant."""
        gpu = self._signature.gpu
        blocks = [
            (buffer.framework, buffer.framework.empty(buffer.layout.bytes, gpu))
            for buffer in self._signature.buffers
            if buffer.is_output and buffer.layout.shape and not buffer.framework.has_own_arrays
            for _ in range(_SMALL_BLOCKS if gpu is None and buffer.layout.bytes <= _SMALL_BYTES else 1)
        ]
        self._poison([framework.locate(block) for framework, block in blocks], stream)
