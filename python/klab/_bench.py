"""One point, measured in the caller's own process."""

import json
import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any, Literal

from . import _cases, _frameworks, _native
from ._cases import Bounds, Case, Variant, checked_device, parameters_of
from ._catalog import describe_case
from ._errors import Error, WrongResult
from ._outputs import Returned
from ._problem import Problem
from ._rows import Row, widen
from ._server import Server

_busy = threading.Lock()


def _duration(ns: float) -> str:
    factor, unit = next(pair for pair in ((1e9, "s"), (1e6, "ms"), (1e3, "us"), (1, "ns")) if ns >= pair[0])
    return f"{ns / factor:.4g} {unit}"


@dataclass(frozen=True, repr=False)
class Result:
    """`row` has the columns of results.csv."""

    status: str  # "ok", or "unchecked" if no answer could be compared.
    median_ns: float
    samples_ns: tuple[float, ...]  # In the order taken.
    checks: tuple[str, ...]
    missing_checks: tuple[str, ...]
    flags: tuple[str, ...]
    row: Row

    __module__ = "klab"

    def __repr__(self) -> str:
        row = self.row
        rate = f", {row['bytes'] / self.median_ns:.3g} GB/s" if row["bytes"] else ""
        flags = f" ({', '.join(self.flags)})" if self.flags else ""
        lines = [
            f"{row['variant']}: {_duration(self.median_ns)}{rate}, {self.status}{flags}",
            f"  median of {row['samples']} {row['cache']} samples on {row['device']}; "
            f"quartiles {_duration(row['q1_ns'])} and {_duration(row['q3_ns'])}",
            f"  checked: {', '.join(self.checks) or 'nothing'}",
            f"  not checked: {', '.join(self.missing_checks)}",
        ]
        return "\n".join(lines + ([f"  {row['reason']}"] if row["reason"] else []))


def _result_of(row: Row, problem: Problem) -> Result:
    lacks = row["missing_checks"].split()
    has_answer = "answer" not in lacks
    shares_buffers = bool(problem.arguments) and not problem.framework.has_own_arrays
    made = {
        "answer": has_answer,
        "changing-inputs": has_answer and "changing-inputs" not in lacks,
        "new-inputs": "new-inputs" not in lacks,
        "unchanged-inputs": shares_buffers,
        "guard-bands": shares_buffers,
        "guard-pages": False,
    }
    if problem.gpu is not None and not problem.framework.has_own_arrays:
        made["streams"] = has_answer
    samples = tuple(row.pop("samples_ns"))
    checks, missing = (tuple(name for name in made if made[name] == wanted) for wanted in (True, False))
    return Result(row["status"], row["median_ns"], samples, checks, missing, tuple(row["flags"].split()), widen(row))


class _Call(Problem):
    def _choose_device(self, device: str | None) -> None:
        """A function that is given no arrays may show its device by its result."""
        result = self.case.variants[0].function(*self.bind([]))
        values = Returned(result, [], []).values
        on_gpu = [value for value in values if value.place.gpu is not None]
        if on_gpu or type(result).__name__ == "CompiledKernel":
            device = device or "cuda"
        elif any(value.place.layout.shape for value in values):
            device = device or "cpu"
        super()._choose_device(device)
        if on_gpu and device == "cuda":
            self.framework, self.gpu = on_gpu[0].framework, on_gpu[0].place.gpu


@contextmanager
def _deferred_interrupts(server: Server) -> Iterator[None]:
    """An exception cannot pass through libklab, so Ctrl-C waits for its next request. A second one does not wait."""
    pressed: list[int] = []

    def note(number: int, _: FrameType | None) -> None:
        pressed.append(number)
        if len(pressed) > 1:
            raise KeyboardInterrupt

    def raise_if_pressed(_: object = None) -> None:
        if pressed:
            raise KeyboardInterrupt

    is_default = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if threading.current_thread() is not threading.main_thread() or not is_default:
        yield
        return
    server.before_request = raise_if_pressed
    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    raise_if_pressed()


def _measure(problem: Problem, is_hot: bool, max_time: float) -> Row:
    errors: list[BaseException] = []
    server = Server(lambda _request, _is_alone: problem, errors.append)
    catalog = json.dumps({"file": None, "cases": [describe_case(problem.case, problem)]})
    with ExitStack() as stack:
        stack.enter_context(_deferred_interrupts(server))
        for framework in _frameworks.imported() if problem.gpu is not None else ():
            stack.enter_context(framework.on_gpu(problem.gpu or 0))
        _native.attach(server.callback)
        stack.callback(_native.attach, None)
        row: Row = _native.json_from(_native.bench, catalog.encode(), problem.gpu or 0, is_hot, max_time)
    if row["status"] == "wrong":
        hint = "; mark what it writes with klab.out or klab.inout" if "it changed its input" in row["reason"] else ""
        raise WrongResult(f"{row['variant']}: {row['reason']}{hint}")
    if row["median_ns"] is None:
        raise errors[-1] if errors else Error(row["reason"])
    return row


def bench(
    function: Callable[..., Any],
    /,
    *arguments: Any,
    reference: Callable[..., Any] | None = None,
    inputs: Callable[..., Any] | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    cache: Literal["cold", "hot"] = "cold",
    max_time: float = 0.3,
    graph: bool = False,
    device: Literal["cuda", "cpu"] | None = None,
) -> Result:
    """Checks and times `function(*arguments)`, on copies of the arrays.

    reference:   Gives the expected outputs for the same arguments. A wrong result raises WrongResult.
    inputs:      In place of the arguments, a function that returns new ones. It may take a `seed`.
    atol, rtol:  Each element may be off by atol + rtol |expected|. The default suits the type and the values.
    cache:       Whether the caches are flushed before each call.
    max_time:    The cap on sampling, in seconds.
    graph:       On a GPU, the call is captured as a CUDA graph, and that is timed.
    device:      Where it works, if neither its arguments nor its result show that.
    """
    for given in function, *(each for each in (reference, inputs) if each is not None):
        if not callable(given):
            raise Error(f"klab.bench takes a function for the call, reference and inputs, not a {type(given).__name__}")
    if inputs and arguments:
        raise Error("give either the arguments or inputs=, not both")
    if cache not in ("cold", "hot"):
        raise Error(f"cache is 'cold' or 'hot', not {cache!r}")
    if not 0 < max_time < math.inf:
        raise Error(f"max_time must be a positive number of seconds, and is {max_time}")
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    case = Case(_with_seed(inputs or (lambda: arguments)), name, [])
    case.answer, case.bounds, case.device = reference, Bounds(atol, rtol), checked_device(device)
    case.variants.append(Variant(function, name, is_graph=graph))
    if _cases.defined is not None or not _busy.acquire(blocking=False):
        raise Error(
            'klab.bench cannot run while klab is at work; in a file of cases, put it under `if __name__ == "__main__"`'
        )
    try:
        problem = _Call(case, {}, seeds_globals=False)
        return _result_of(_measure(problem, cache == "hot", max_time), problem)
    finally:
        _busy.release()


def _with_seed(inputs: Callable[..., Any]) -> Callable[..., Any]:
    """The seed goes to a parameter of that name, or else to the only one that has no default."""
    needed = [p for p in parameters_of(inputs).values() if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    if len(needed) != 1:
        return inputs
    return lambda seed: inputs(seed)
