"""A variant that is open on the harness's buffers. Only `_run` is timed."""

import ctypes
import functools
import gc
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from . import _frameworks, _native
from ._arguments import Signature
from ._cases import Variant, parameters_of
from ._errors import Error, WrongResult
from ._frameworks import Call, Context
from ._memory import Loan, backend_of
from ._native import Role
from ._outputs import Returned, Value, deliver

_POISONS = 0xFF, 0x7B  # NaN or -1, and a huge number.
_SMALL_BYTES, _SMALL_BLOCKS = 2048, 16  # malloc has many free blocks of such a size to choose from.
_PIECE_BYTES = 4 << 20
_STRAGGLER_SECONDS = 0.005
_NOT_RUN = object()


class Instance:
    def __init__(
        self, problem: Signature, variant: Variant, knobs: Sequence[int], addresses: Sequence[int], stream: int
    ) -> None:
        self._problem, self._variant = problem, variant
        wanted = [name for name, p in parameters_of(variant.function).items() if p.kind == p.KEYWORD_ONLY]
        self._keywords = {name: problem.keywords[name] for name in wanted if name in problem.keywords}
        self._keywords |= {knob.name: knob.value(value) for knob, value in zip(variant.knobs, knobs)}
        self._memories = [Loan(at, buffer.layout.bytes, problem.gpu) for buffer, at in zip(problem.buffers, addresses)]
        self._contexts: dict[int, list[Callable[[], Context]]] = {}
        self._poisons = itertools.cycle(_POISONS)
        self._result: Any = _NOT_RUN
        self._error: BaseException | None = None
        self._in_flight: list[object] = []
        self._snapshot: list[bytes] | None = None
        self._resumes_collection = False
        self._open(stream)
        self._watches_threads = problem.gpu is None  # In the first call, which is never a sample.
        self.timed = _native.TimedCall(self._run)

    @contextmanager
    def _on(self, stream: int) -> Iterator[None]:
        """Every framework's work goes to the harness's stream, so that a CuPy kernel can take PyTorch's tensors."""
        gpu = self._problem.gpu
        if gpu is not None and stream not in self._contexts:
            self._contexts[stream] = list(filter(None, (f.on_stream(stream, gpu) for f in _frameworks.imported())))
        with ExitStack() as stack:
            for context in self._contexts.get(stream, ()):
                stack.enter_context(context())
            yield

    def _bind(self) -> Call:
        problem = self._problem
        arrays = [b.framework.array_on(memory, b.layout) for b, memory in zip(problem.arguments, self._memories)]
        call = functools.partial(self._variant.function, *problem.bind(arrays), **self._keywords)
        if not problem.framework.has_own_arrays:
            return call
        wait = problem.framework.wait

        def awaited() -> Any:
            result = call()
            wait(result)
            return result

        return awaited

    def _open(self, stream: int) -> None:
        """Compiling and autotuning happen here. torch.compile records its CUDA graphs in a second call."""
        problem, variant = self._problem, self._variant
        if variant.is_setup and problem.framework.has_own_arrays:
            raise Error(f"setup=True does not suit {problem.framework.name}, whose arrays are new in each call")
        with self._on(stream):
            self._call = self._bind()
            if variant.is_setup:
                self._call = self._call()
                if not callable(self._call):
                    raise Error(f"with setup=True it must return the function to time, and returned {type(self._call)}")
            for _ in range(1 if problem.gpu is None else 2):
                self._call()
            if variant.is_graph and problem.gpu is not None:
                self._call = problem.framework.as_graph(self._call)

    # ---- A sample ----

    def _poison_free_memory(self, stream: int) -> None:
        """The allocator is about to hand the variant the memory of its last result, which holds a right answer."""
        problem, poison = self._problem, next(self._poisons)
        outputs = [b for b in problem.buffers if b.is_output and b.layout.shape and not b.framework.has_own_arrays]
        blocks = [
            (buffer.framework, buffer.framework.empty(buffer.layout.bytes, problem.gpu))
            for buffer in outputs
            for _ in range(_SMALL_BLOCKS if problem.gpu is None and buffer.layout.bytes <= _SMALL_BYTES else 1)
        ]
        for framework, block in blocks:
            place = framework.locate(block)
            _native.fill(backend_of(place.gpu), place.start, poison, place.layout.bytes, stream)

    def pack(self, stream: int) -> None:
        self._result = _NOT_RUN
        self._in_flight.clear()
        if self._problem.framework.has_own_arrays:
            _native.stream_wait(backend_of(self._problem.gpu), stream)
            self._call = self._bind()
        else:
            with self._on(stream):
                self._poison_free_memory(stream)
        self._resumes_collection |= gc.isenabled()
        gc.disable()

    def _run(self, stream: int | None) -> None:
        try:
            self._result = _NOT_RUN
            if stream:
                with self._on(stream):
                    self._result = self._call()
            else:
                self._result = self._call()
                if self._watches_threads:
                    self._snapshot = self._read_outputs()
        except BaseException as error:  # ctypes would only print it.
            self._error = self._error or error

    def _read_outputs(self) -> list[bytes]:
        """Their ends, where a thread that is still at work arrives last. No Python thread runs meanwhile."""
        problem = self._problem
        values = Returned(self._result, problem.arguments, self._memories).values
        spans = [(value.place.start, value.place.layout.bytes) for value in values if value.place.gpu is None]
        spans += [(m.address, m.bytes) for b, m in zip(problem.arguments, self._memories) if b.is_output]
        return [
            ctypes.string_at(at + max(0, n - size), min(n, size)) for size in (64, _PIECE_BYTES) for at, n in spans if n
        ]

    def _refuse_stragglers(self) -> None:
        self._watches_threads = False
        time.sleep(_STRAGGLER_SECONDS)
        before, self._snapshot = self._snapshot, None
        if before != self._read_outputs():
            raise WrongResult(
                "its outputs changed after it returned, so a thread goes on with its work after the timer"
            )

    def _refuse_unfinished(self, value: Value, target: int) -> None:
        problem = self._problem
        name = problem.buffers[target].name
        if value.framework.has_own_arrays and not problem.framework.has_own_arrays:
            raise WrongResult(f"{name} is an array of {value.framework.name}, which computes it after the timer")
        inputs = [memory for buffer, memory in zip(problem.arguments, self._memories) if buffer.role == Role.IN]
        if target not in problem.views and any(value.place.overlaps(m.address, m.bytes) for m in inputs):
            raise WrongResult(f"{name} is a view of an input, where the reference makes a new array")

    def unpack(self, stream: int) -> None:
        try:
            self._deliver(stream)
        finally:
            self._resume_collection()

    def _deliver(self, stream: int) -> None:
        problem, error, self._error = self._problem, self._error, None
        if error:
            raise error
        if self._result is _NOT_RUN:
            raise Error("the call was interrupted")
        if self._watches_threads:
            self._refuse_stragglers()
        if not problem.is_checked:
            return
        returned = Returned(self._result, problem.arguments, self._memories)
        with self._on(stream):
            for value, target in zip(returned.values, returned.targets(len(problem.arguments), len(problem.results))):
                self._refuse_unfinished(value, target)
                self._in_flight.append(deliver(value, problem.buffers[target], self._memories[target], stream))

    def _resume_collection(self) -> None:
        if self._resumes_collection:
            gc.enable()
        self._resumes_collection = False

    def close(self) -> None:
        """The harness's buffers stay allocated until the last array on them has gone."""
        self._resume_collection()
        vars(self).clear()
