"""The values of axes and knobs, from lists or from klab's own syntax."""

import inspect
import numbers
import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._errors import Error
from ._native import AxisKind


@dataclass
class Axis:
    name: str
    kind: AxisKind
    values: str  # In klab's syntax.
    choices: dict[str, object] = field(default_factory=dict)  # By their labels.

    def value(self, stored: float) -> object:
        """libklab stores a choice's position."""
        if self.kind == AxisKind.CHOICE:
            return list(self.choices.values())[int(stored)]
        return int(stored) if self.kind == AxisKind.INTEGER else float(stored)

    def first(self) -> object:
        return self.value(0 if self.kind == AxisKind.CHOICE else _expand(self.name, self.values)[0])


@dataclass
class Knob:
    name: str
    preset: int
    values: list[int]  # For `klab tune`.
    is_flag: bool

    def value(self, stored: int) -> int:
        return bool(stored) if self.is_flag else stored


def _expand(name: str, text: str) -> list[float]:
    values: list[float] = []
    try:
        _native.expand_values(text.encode(), _native.ValueTaker(lambda _, value: values.append(value)), None)
    except Error as error:
        raise Error(f"the values of {name}: {error}") from None
    return values


def _listed(name: str, given: object) -> list[Any]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, type) else [given]
    if not values:
        raise Error(f"{name} has no values")
    return values


def _label(value: object) -> str:
    """float16 for np.float16 and torch.float16, and 64x32 for a tuple."""
    if isinstance(value, tuple):
        return "x".join(map(_label, value))
    if isinstance(value, bool):
        return str(value).lower()
    return getattr(value, "__name__", None) or str(value).removeprefix("torch.")


def _choice_axis(name: str, values: list[object]) -> Axis:
    choices = {_label(value): value for value in values}
    for label in choices:
        if not label or label != label.strip() or re.search(r",| at 0x", label):
            raise Error(f"'{label}' cannot name a value of axis {name}; use words, and look the values up by them")
    if len(choices) < len(values):
        raise Error(f"two values of axis {name} have the same name")
    return Axis(name, AxisKind.CHOICE, ",".join(choices), choices)


def _read_axis(name: str, given: object) -> Axis:
    if name == "seed":
        raise Error("an axis cannot be named seed: klab sets that for each input")
    if isinstance(given, str):
        if not re.match(r"\s*[-+.\d]", given):
            return _choice_axis(name, list(dict.fromkeys(word.strip() for word in given.split(","))))
        is_real = "." in given.replace("..", "") or any(value % 1 for value in _expand(name, given))
        return Axis(name, AxisKind.REAL if is_real else AxisKind.INTEGER, given)
    values = _listed(name, given)
    if any(isinstance(value, bool) or not isinstance(value, numbers.Real) for value in values):
        return _choice_axis(name, values)
    if all(isinstance(value, numbers.Integral) for value in values):
        return Axis(name, AxisKind.INTEGER, ",".join(str(int(value)) for value in values))
    return Axis(name, AxisKind.REAL, ",".join(repr(float(value)) for value in values))


def read_axes(sweep: str, named: Mapping[str, object]) -> list[Axis]:
    """An axis of the sweep may be named too, for example to say which objects its words stand for."""
    lists: dict[str, object] = {}

    def take(_: int, _setting: bytes, axis: bytes, values: bytes | None) -> None:
        lists[axis.decode()] = values.decode() if values else []

    _native.split_axes(sweep.encode(), _native.AxisTaker(take), None)
    return [_read_axis(name, given) for name, given in {**lists, **named}.items()]


def read_knob(name: str, given: object, parameters: Mapping[str, inspect.Parameter]) -> Knob:
    """Its default is that of the function's parameter, or else its first value."""
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())
    if parameters and name not in parameters and not takes_any:
        raise Error(f"{name} is neither an option of a variant nor a parameter of its function")
    listed = _listed(name, [v if v % 1 else int(v) for v in _expand(name, given)] if isinstance(given, str) else given)
    default: Any = parameters[name].default if name in parameters else inspect.Parameter.empty
    try:
        values = [operator.index(value) for value in listed]
        preset = values[0] if default is inspect.Parameter.empty else operator.index(default)
    except TypeError:
        raise Error(f"the values of knob {name} must be integers or booleans") from None
    if preset != 0 and 0 in values:
        raise Error(f"knob {name} can be 0 or False only by default; put that value first")
    return Knob(name, int(preset), [int(value) for value in values], all(isinstance(v, bool) for v in listed))
