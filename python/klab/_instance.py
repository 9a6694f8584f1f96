"""A variant that is open on the harness's buffers. Only `_run` is timed."""

import ctypes
import functools
import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from . import _frameworks, _native
from ._arguments import Signature
from ._cases import Variant, parameters_of
from ._errors import Error, WrongResult
from ._frameworks import JAX, Array, Call, Context
from ._leftovers import Leftovers
from ._memory import Loan, Memory, backend_of
from ._native import Role
from ._outputs import Returned, Value, deliver

_PIECE_BYTES = 4 << 20
_STRAGGLER_SECONDS = 0.005
_WATCHED_CALLS = 0, 1, 3, 7  # Several, since on a busy machine a thread can be done before klab looks.
_NOT_RUN = object()


def _awaited(call: Call) -> Call:
    def wait() -> Any:
        result = call()
        JAX.wait(result)
        return result

    return wait


class Instance:
    def __init__(
        self, problem: Signature, variant: Variant, knobs: Sequence[int], addresses: Sequence[int], stream: int
    ) -> None:
        self._problem, self._variant = problem, variant
        wanted = [name for name, p in parameters_of(variant.function).items() if p.kind == p.KEYWORD_ONLY]
        self._keywords = {name: problem.keywords[name] for name in wanted if name in problem.keywords}
        self._keywords |= {knob.name: knob.value(value) for knob, value in zip(variant.knobs, knobs)}
        self._memories = [Loan(at, buffer.layout.bytes, problem.gpu) for buffer, at in zip(problem.buffers, addresses)]
        self._leftovers = Leftovers(problem, self._memories)
        self._contexts: dict[int, list[Callable[[], Context]]] = {}
        self._arrays: list[Array] = []
        self._result: Any = _NOT_RUN
        self._error: BaseException | None = None
        self._in_flight: list[object] = []
        self._snapshot: list[bytes] | None = None
        self._resumes_collection = False
        self._calls = 0  # The first is never a sample, so it may be looked at more closely.
        with self._on(stream):
            self._open()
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
        self._arrays = [b.framework.array_on(memory, b.layout) for b, memory in zip(problem.arguments, self._memories)]
        return functools.partial(self._variant.function, *problem.bind(self._arrays), **self._keywords)

    def _values(self, result: object) -> list[Value]:
        return Returned(result, self._problem.arguments, self._memories).values

    def _renew(self) -> None:
        """The next call finds its arguments as new."""
        if self._problem.framework.has_own_arrays:
            self._call = _awaited(self._bind())
        for buffer, array in zip(self._problem.arguments, self._arrays):
            buffer.framework.reset(array)

    def _call_and_settle(self) -> Any:
        """A thread that this call left at work would write the next call's answer, and so hide that call's own."""
        result = self._call()
        if self._problem.gpu is None:
            time.sleep(_STRAGGLER_SECONDS)
        return result

    def _open(self) -> None:
        """Compiling and autotuning happen here. torch.compile records its CUDA graphs in a second call."""
        problem, variant = self._problem, self._variant
        if variant.is_setup and problem.framework.has_own_arrays:
            raise Error(f"setup=True does not suit {problem.framework.name}, whose arrays are new in each call")
        self._call = self._bind()
        if variant.is_setup:
            self._call = self._call()
            if not callable(self._call):
                raise Error(f"with setup=True it must return the function to time, and returned {type(self._call)}")
        earlier = self._values(self._call_and_settle())
        self._renew()
        self._result = self._call_and_settle()
        later = self._values(self._result)
        for value in later:
            problem.require_on_device(value.name, value.place.gpu)
        if problem.is_checked:
            self._leftovers.save_lasting(earlier, later)
        if any(value.framework is JAX for value in later):
            self._call = _awaited(self._call)
        if variant.is_graph and problem.gpu is not None:
            self._renew()
            self._call = problem.framework.as_graph(self._call)
            self._result = self._call()

    # ---- A sample ----

    def pack(self, stream: int) -> None:
        problem = self._problem
        if problem.is_checked and self._result is not _NOT_RUN:
            self._leftovers.poison_results(self._values(self._result), stream)
        self._result = _NOT_RUN
        self._in_flight.clear()
        if problem.framework.has_own_arrays:
            _native.stream_wait(backend_of(problem.gpu), stream)
        self._renew()
        if problem.is_checked:
            with self._on(stream):
                self._leftovers.poison_free_blocks(stream)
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
                if self._calls == 0:
                    self._snapshot = self._read_outputs()
        except BaseException as error:  # ctypes would only print it.
            self._error = self._error or error

    def _read_outputs(self) -> list[bytes]:
        """Their ends, where a thread that is still at work arrives last. No Python thread runs meanwhile."""
        values = self._values(self._result)
        spans = [(value.place.start, value.place.layout.bytes) for value in values if value.place.gpu is None]
        spans += [(m.address, m.bytes) for b, m in zip(self._problem.arguments, self._memories) if b.is_output]
        sizes = 64, _PIECE_BYTES
        return [ctypes.string_at(at + max(0, n - size), min(n, size)) for size in sizes for at, n in spans if n]

    def _refuse_stragglers(self) -> None:
        before, self._snapshot = self._snapshot or self._read_outputs(), None
        time.sleep(_STRAGGLER_SECONDS)
        if before != self._read_outputs():
            raise WrongResult("its outputs changed after it returned, so a thread goes on with its work untimed")

    def _refuse_views(self, value: Value, target: int, is_first: bool) -> None:
        """They leave the work to whoever reads them. The reference shows where a view is meant."""
        problem, place = self._problem, value.place
        if target in problem.views:
            return
        name = problem.buffers[target].name
        inputs = [memory for buffer, memory in zip(problem.arguments, self._memories) if buffer.role == Role.IN]
        if any(place.overlaps(memory.address, memory.bytes) for memory in inputs):
            raise WrongResult(f"{name} is a view of an input, where the reference makes a new array")
        if value.is_virtual:
            raise WrongResult(f"{name} is a broadcast or conjugate view, where the reference computes every element")
        if is_first and not place.layout.is_row_major and target not in problem.strided:
            value.framework.wait(value.array)
            own = Memory(place.start, place.layout.bytes, place.gpu)
            if any(memory.bytes == own.bytes and memory.read() == own.read() for memory in inputs):
                raise WrongResult(
                    f"{name} is a copy of an input with other strides, where the reference moves its values"
                )

    def unpack(self, stream: int) -> None:
        try:
            self._deliver(stream)
        finally:
            self._resume_collection()

    def _deliver(self, stream: int) -> None:
        problem, error, number = self._problem, self._error, self._calls
        self._error, self._calls = None, number + 1
        if error:
            raise error
        if self._result is _NOT_RUN:
            raise Error("the call was interrupted")
        if number in _WATCHED_CALLS and problem.gpu is None:
            self._refuse_stragglers()
        if not problem.is_checked:
            return
        returned = Returned(self._result, problem.arguments, self._memories)
        with self._on(stream):
            for value, target in zip(returned.values, returned.targets(problem)):
                self._refuse_views(value, target, is_first=number == 0)
                self._in_flight.append(deliver(value, problem.buffers[target], self._memories[target], stream))

    def _resume_collection(self) -> None:
        if self._resumes_collection:
            gc.enable()
        self._resumes_collection = False

    def close(self) -> None:
        """The harness's buffers stay allocated until the last array on them has gone."""
        self._resume_collection()
        self._leftovers.restore()
        vars(self).clear()
