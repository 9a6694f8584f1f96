"""How a user writes a case down."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, overload

from ._axes import Axis, Knob, read_axes, read_knob
from ._errors import Error
from ._native import Role

Function = TypeVar("Function", bound=Callable[..., Any])
Marked = TypeVar("Marked")
Count = Callable[..., float]

# In the order of klab_resource.
RESOURCES = "float64", "float32", "tensor_float64", "tf32", "float16", "bfloat16", "float8", "int8"

defined: list["Variants"] | None = None  # It collects the cases while klab imports a file.


class Mark(NamedTuple):
    array: Any
    role: Role
    is_fixed: bool = False


def out(array: Marked) -> Marked:
    """Marks an argument that the function writes. Only its type, shape and strides count."""
    return Mark(array, Role.OUT)  # type: ignore[return-value]


def inout(array: Marked) -> Marked:
    """Marks an argument that the function reads and overwrites."""
    return Mark(array, Role.INOUT)  # type: ignore[return-value]


def fixed(array: Marked) -> Marked:
    """Marks an argument that keeps its first values, such as weights. A variant may keep what it derives from it."""
    return Mark(array, Role.IN, is_fixed=True)  # type: ignore[return-value]


def call_with_axes(function: Callable[..., Any], values: Mapping[str, object]) -> Any:
    """The function gets those that it has parameters for."""
    parameters = inspect.signature(function).parameters
    takes_all = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())
    return function(**{name: value for name, value in values.items() if takes_all or name in parameters})


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # Many built-in functions have no signature.
        return {}


def summary_of(function: object) -> str | None:
    function = function.func if isinstance(function, functools.partial) else function
    return (inspect.getdoc(function) or "").partition("\n")[0] or None


@dataclass
class Bounds:
    atol: float | None = None
    rtol: float | None = None

    def __post_init__(self) -> None:
        for name, bound in vars(self).items():
            if bound is not None and not 0 <= bound < math.inf:
                raise Error(f"{name} must be finite and not negative, and is {bound}")
            setattr(self, name, None if bound is None else float(bound))


@dataclass
class Variant:
    function: Callable[..., Any]
    name: str
    bounds: Bounds = field(default_factory=Bounds)
    knobs: list[Knob] = field(default_factory=list)
    is_setup: bool = False
    is_graph: bool = False


@dataclass
class Work:
    flops: Count | None = None
    bytes: Count | None = None
    items: Count | None = None
    precision: str | None = None


class Variants:
    """The Python functions to check and time under one case's name."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.variants: list[Variant] = []

    @overload
    def variant(self, function: Function, /, **options: Any) -> Function: ...
    @overload
    def variant(self, function: None = ..., /, **options: Any) -> Callable[[Function], Function]: ...
    def variant(self, function: Any = None, /, **options: Any) -> Any:
        """A function to check and time.

        name:        Default: the function's own, with "peer-" for a leading "peer_".
        atol, rtol:  Its own tolerance.
        setup:       The function is called once, untimed, and returns the one to time, which takes no arguments.
        graph:       On a GPU, the call is captured as a CUDA graph, and that is timed.

        Every other option is a knob with its values. The function gets it as a keyword argument.
        """
        if function is None:
            return lambda later: self.variant(later, **options)
        name = options.pop("name", None) or getattr(function, "__name__", "<none>")
        if name.startswith("<"):
            raise Error(f"a variant of {self.name} has no name; give it one with name=")
        name = "peer-" + name.removeprefix("peer_") if name.startswith("peer_") else name
        bounds = Bounds(options.pop("atol", None), options.pop("rtol", None))
        is_setup, is_graph = bool(options.pop("setup", False)), bool(options.pop("graph", False))
        knobs = [read_knob(knob, values, parameters_of(function)) for knob, values in options.items()]
        self.variants.append(Variant(function, name, bounds, knobs, is_setup, is_graph))
        return function


class Case(Variants):
    """A problem's inputs, its reference and its variants. `klab.case` makes one."""

    def __init__(self, inputs: Callable[..., Any], name: str, axes: list[Axis], sweep: str | None = None) -> None:
        super().__init__(name)
        self.inputs, self.axes, self.sweep = inputs, axes, sweep
        self.answer: Callable[..., Any] | None = None
        self.bounds = Bounds()
        self.counts = Work()

    def __call__(self, *arguments: Any, **axes: Any) -> Any:
        return self.inputs(*arguments, **axes)

    @overload
    def reference(self, function: Function, /, *, atol: float | None = ..., rtol: float | None = ...) -> Function: ...
    @overload
    def reference(
        self, function: None = ..., /, *, atol: float | None = ..., rtol: float | None = ...
    ) -> Callable[[Function], Function]: ...
    def reference(self, function: Any = None, /, *, atol: float | None = None, rtol: float | None = None) -> Any:
        """The function that gives the expected outputs. Each element may be off by atol + rtol |expected|."""
        if function is None:
            return lambda later: self.reference(later, atol=atol, rtol=rtol)
        if self.answer:
            raise Error(f"case {self.name} has a reference already")
        self.answer, self.bounds = function, Bounds(atol, rtol)
        return function

    def work(
        self,
        *,
        flops: Count | None = None,
        bytes: Count | None = None,
        items: Count | None = None,
        precision: str | None = None,
    ) -> None:
        """The least that any method must do, as functions of the axes. It sets the limit and the rates.

        `precision` names the units that do the flops. Default: those for the first floating-point argument.
        """
        if precision is not None and precision not in RESOURCES:
            raise Error(f"there is no precision '{precision}'; there are {', '.join(RESOURCES)}")
        if not all(count is None or callable(count) for count in (flops, bytes, items)):
            raise Error("flops, bytes and items are functions of the axes, such as lambda n: 2 * n")
        self.counts = Work(flops, bytes, items, precision)


@overload
def case(inputs: Callable[..., Any], /) -> Case: ...
@overload
def case(sweep: str = ..., /, *, name: str = ..., **axes: Any) -> Callable[[Callable[..., Any]], Case]: ...
def case(sweep: Any = "", /, *, name: str = "", **axes: Any) -> Any:
    """Makes a case of a function that returns its variants' arguments.

    The function gets each axis by name, and `seed` if it has that parameter. An axis has a value, a list of values, or
    a text such as "2^10..2^20:4". `sweep` sets axes together, as in "m,n=(64,32),(128,16)". The case has its
    function's name, unless it is given another.
    """
    if callable(sweep):
        return case(name=name, **axes)(sweep)

    def define(inputs: Callable[..., Any]) -> Case:
        made = Case(inputs, name or inputs.__name__, read_axes(sweep, axes), sweep or None)
        parameters = parameters_of(inputs)
        if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values()):
            for axis in made.axes:
                if axis.name not in parameters:
                    raise Error(f"case {made.name} has an axis {axis.name}, and its function has no such parameter")
        if defined is not None:
            defined.append(made)
        return made

    return define
