"""A case at one value of each axis: its buffers, its inputs and their answers."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from . import _frameworks, _native
from ._arguments import Arguments, Buffer, Signature
from ._cases import RESOURCES, Case, call_with_axes, parameters_of
from ._errors import Error, WrongResult
from ._frameworks import Array
from ._memory import TYPES, Allocation, Memory, backend_of, copy_now
from ._native import Role
from ._outputs import Returned, Value, deliver

# An output with fewer elements may be near zero by chance, so its scale comes from several inputs.
_FEW_ELEMENTS, _SCALE_SEEDS = 64, 8


def wait_for(values: object, gpu: int | None) -> None:
    for framework in _frameworks.imported():
        if gpu is not None or framework.has_own_arrays:
            framework.wait(values)


class Problem(Signature):
    """Its first input is made at once. `describe` must follow before anything else."""

    def __init__(self, case: Case, axes: Mapping[str, object], seeds_globals: bool) -> None:
        self.case, self.axes, self._seeds_globals = case, axes, seeds_globals
        functions = ([case.answer] if case.answer else []) + [variant.function for variant in case.variants]
        names = [[n for n, p in parameters_of(f).items() if p.kind <= p.POSITIONAL_OR_KEYWORD] for f in functions]
        self._names: list[str] = next((each for each in names if each), [])
        self._numbers: set[int] = set()  # The buffers of Python's own numbers.
        self.first = self._make(1)
        super().__init__(self.first.buffers, self.first.gpu, case.answer is not None)
        if not self.arguments:
            self._choose_device(case.device)

    def _choose_device(self, device: str | None) -> None:
        """With no array to go by, a guess would leave the work out of the time."""
        active = [(framework, framework.active_gpu()) for framework in _frameworks.imported()]
        framework, gpu = next((pair for pair in active if pair[1] is not None), (self.framework, None))
        if gpu is not None and not device:
            raise Error("no argument is an array, so give device='cuda' or device='cpu' to say where it works")
        if device == "cuda":
            self.framework, self.gpu = framework, gpu or 0

    def bind(self, arrays: Sequence[Array]) -> list[Any]:
        return self.first.bind(arrays)

    def _make(self, seed: int) -> Arguments:
        if self._seeds_globals:
            random.seed(seed)
            for framework in _frameworks.imported():
                with suppress(RuntimeError):  # CuPy's generator needs a GPU.
                    framework.seed(seed)
        axes = dict(self.axes)
        if "seed" in parameters_of(self.case.inputs):
            axes["seed"] = seed
        arguments = Arguments(self.case.inputs(**axes), self._names)
        wait_for(arguments.arrays, arguments.gpu)
        return arguments

    def _another(self, seed: int) -> Arguments:
        arguments = self._make(seed)
        arguments.require_like(self.first)
        return arguments

    def _store(self, arguments: Arguments, addresses: Sequence[int]) -> None:
        for buffer, place, address in zip(self.arguments, arguments.places, addresses):
            if buffer.role != Role.OUT:
                copy_now(self.gpu, address, place.start, buffer.layout.bytes)
            elif buffer.has_gaps:
                _native.fill(backend_of(None), address, 0, buffer.layout.bytes, None)

    def fill(self, addresses: Sequence[int], seed: int) -> None:
        """Writes an input into host buffers."""
        self._store(self._another(seed), addresses)

    # ---- The reference ----

    def _call(self, function: Callable[..., Any], addresses: Sequence[int]) -> tuple[Returned, list[Memory]]:
        """On copies of the host buffers."""
        memories: list[Memory] = [Allocation(buffer.layout.bytes, self.gpu) for buffer in self.arguments]
        for memory, address in zip(memories, addresses):
            copy_now(self.gpu, memory.address, address, memory.bytes)
        arrays = [b.framework.array_on(memory, b.layout) for b, memory in zip(self.arguments, memories)]
        result = function(*self.bind(arrays))
        wait_for(result, self.gpu)
        return Returned(result, self.arguments, memories), memories

    def _collect(self, returned: Returned, memories: list[Memory], addresses: Sequence[int]) -> None:
        memories = memories + [Allocation(buffer.layout.bytes, self.gpu) for buffer in self.results]
        try:
            targets = returned.targets(self)
            copies = [deliver(v, self.buffers[i], memories[i], None) for v, i in zip(returned.values, targets)]
        except WrongResult as error:
            raise Error(f"the reference's outputs change from input to input: {error}") from None
        wait_for(copies, self.gpu)
        for buffer, memory, address in zip(self.buffers, memories, addresses):
            if buffer.is_output:
                copy_now(self.gpu, address, memory.address, memory.bytes)

    def answer(self, addresses: Sequence[int]) -> None:
        """Turns the input in host buffers into the expected outputs."""
        assert self.case.answer
        self._collect(*self._call(self.case.answer, addresses), addresses)

    # ---- The description ----

    def _on_host(self, arguments: Arguments) -> list[Memory]:
        host: list[Memory] = [Allocation(buffer.layout.bytes, None) for buffer in self.arguments]
        for buffer, memory in zip(self.arguments, host):
            if buffer.role == Role.OUT:
                _native.fill(backend_of(None), memory.address, 0xFF, memory.bytes, None)
        self._store(arguments, [memory.address for memory in host])
        return host

    def _learn_results(self, returned: Returned, memories: list[Memory], host: list[Memory]) -> None:
        """New arrays stand for the output arguments if they fit them, and those were left alone."""
        stand_ins = list(zip(returned.unnamed, returned.values))
        are_stand_ins = len(stand_ins) == len(returned.unnamed) and all(
            value.place.layout.shape == self.arguments[i].layout.shape and memories[i].read() == host[i].read()
            for i, value in stand_ins
        )
        values: list[Value] = returned.values[len(stand_ins) :] if are_stand_ins else returned.values
        for i, value in stand_ins if are_stand_ins else []:
            if value.place.layout.dtype != self.arguments[i].layout.dtype:
                raise Error(f"the reference returned {value.place.layout} for {self.arguments[i].name}; cast it")
        self.has_keys = any(value.has_key for value in values)
        for value in values:
            self.require_on_device(value.name, value.place.gpu)
            place, index = value.place, len(self.buffers)
            self.results.append(Buffer(value.name, Role.OUT, place.layout.row_major(), value.framework))
            if value.is_virtual or any(place.overlaps(memory.address, memory.bytes) for memory in memories):
                self.views.add(index)
            if not place.layout.is_row_major:
                self.strided.add(index)
            if value.is_number:
                self._numbers.add(index)

    def _scales(self, returned: Returned, memories: list[Memory], host: list[Memory]) -> list[float]:
        host = host + [Allocation(buffer.layout.bytes, None) for buffer in self.results]
        self._collect(returned, memories, [memory.address for memory in host])
        return [
            _native.scale(TYPES[b.layout.dtype].code, memory.address, b.element_count, _row_of(b))
            if b.is_output
            else 0.0
            for b, memory in zip(self.buffers, host)
        ]

    def _study_reference(self, reference: Callable[..., Any]) -> list[float]:
        host = self._on_host(self.first)
        returned, memories = self._call(reference, [memory.address for memory in host])
        if returned.strangers:
            raise Error(f"the reference returned a {returned.strangers[0]}, which klab cannot compare")
        self._learn_results(returned, memories, host)
        outputs = [buffer for buffer in self.buffers if buffer.is_output]
        if not outputs:
            raise Error(f"the reference returned {returned}; an argument that it writes needs klab.out or klab.inout")
        scales = self._scales(returned, memories, host)
        for buffer, scale in zip(self.buffers, scales):
            if math.isnan(scale):
                raise Error(f"the reference leaves a part of {buffer.name} unwritten or NaN, which never passes")
        for seed in range(2, _SCALE_SEEDS + 1) if min(b.layout.count for b in outputs) < _FEW_ELEMENTS else ():
            host = self._on_host(self._another(seed))
            more = self._scales(*self._call(reference, [memory.address for memory in host]), host)
            scales = [max(pair) for pair in zip(scales, more)]
        return scales

    def _study_variant(self) -> None:
        """With no reference, the first variant shows what is written. Its own point reports its errors."""
        variant = self.case.variants[0]
        knobs = {knob.name: knob.value(knob.preset) for knob in variant.knobs}

        def call(*arguments: Any) -> Any:
            result = variant.function(*arguments, **knobs)
            return result() if variant.is_setup else result

        host = self._on_host(self.first)
        with suppress(Exception):
            self._learn_results(*self._call(call, [memory.address for memory in host]), host)

    def resource(self) -> int:
        """The units that do its flops."""
        dtype = next((b.layout.dtype for b in self.arguments if "int" not in b.layout.dtype), "int8")
        precision = self.case.counts.precision or ("float64" if dtype == "complex128" else dtype.partition("_")[0])
        return RESOURCES.index(precision if precision in RESOURCES else "float32")

    def _precision(self, index: int) -> int:
        """The type that sets its tolerance. A Python float, as from `.item()`, is no better than the arguments."""
        own = TYPES[self.buffers[index].layout.dtype]
        floats = [TYPES[buffer.layout.dtype] for buffer in self.arguments if TYPES[buffer.layout.dtype].is_float]
        candidates = [own, *floats] if index in self._numbers and own.is_float else [own]
        return min(candidates, key=lambda element: element.width // element.parts).code

    def describe(self) -> dict[str, object]:
        if self.case.answer:
            scales = self._study_reference(self.case.answer)
        else:
            self._study_variant()
            scales = [0.0] * len(self.buffers)
        self.first.arrays.clear()
        work = self.case.counts
        traffic = sum(_bytes_used(b) * (2 if b.role == Role.INOUT else 1) for b in self.buffers)
        needs = [0.0] * len(RESOURCES)
        if work.flops:
            needs[self.resource()] = float(call_with_axes(work.flops, self.axes))
        return {
            "buffers": [
                _describe_buffer(buffer, scales[index]) | {"precision": self._precision(index)}
                for index, buffer in enumerate(self.buffers)
            ],
            "needs": needs,
            "bytes": float(call_with_axes(work.bytes, self.axes)) if work.bytes else traffic,
            "items": float(call_with_axes(work.items, self.axes))
            if work.items
            else max((buffer.layout.count for buffer in self.buffers), default=0),
        }


def _row_of(buffer: Buffer) -> int:
    shape = buffer.layout.shape
    return (
        shape[-1] * TYPES[buffer.layout.dtype].parts if shape and buffer.layout.is_row_major else buffer.element_count
    )


def _bytes_used(buffer: Buffer) -> int:
    return min(buffer.layout.count, buffer.layout.span) * TYPES[buffer.layout.dtype].width


def _describe_buffer(buffer: Buffer, scale: float) -> dict[str, object]:
    element = TYPES[buffer.layout.dtype]
    shape = buffer.layout.shape + ((element.parts,) if element.parts > 1 else ())
    return {
        "name": buffer.name,
        "role": buffer.harness_role,
        "type": element.code,
        "count": buffer.element_count,
        "shape": shape if buffer.layout.is_row_major else (),
        "fixed": buffer.is_fixed,
        "scale": scale,
    }
