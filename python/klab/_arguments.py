"""A call's arguments, taken apart into the arrays that klab looks after and all the rest."""

import numbers
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ._cases import Mark
from ._errors import Error
from ._frameworks import NUMPY, Array, Framework, framework_of
from ._memory import TYPES, Layout, Memory, Place
from ._native import Role


@dataclass(frozen=True)
class Buffer:
    """An array argument, or an array that is returned."""

    name: str
    role: Role
    layout: Layout
    framework: Framework
    is_fixed: bool = False

    @property
    def is_output(self) -> bool:
        return self.role in (Role.OUT, Role.INOUT)

    @property
    def has_gaps(self) -> bool:
        return self.layout.span > self.layout.count

    @property
    def harness_role(self) -> Role:
        """What lies in an output's gaps must be left alone, so the harness must know it beforehand."""
        return Role.INOUT if self.role == Role.OUT and self.has_gaps else self.role

    @property
    def element_count(self) -> int:
        return self.layout.span * TYPES[self.layout.dtype].parts


class Signature:
    """What a problem's variants are called with, and what they return."""

    def __init__(self, arguments: list[Buffer], gpu: int | None, is_checked: bool) -> None:
        self.arguments, self.gpu, self.is_checked = arguments, gpu, is_checked
        self.framework = arguments[0].framework if arguments else NUMPY
        self.results: list[Buffer] = []
        self.views: set[int] = set()  # The buffers that the reference gives as a view of an argument.
        self.keywords: dict[str, object] = {}  # For the variants that have such a parameter.

    @property
    def buffers(self) -> list[Buffer]:
        return self.arguments + self.results

    def bind(self, arrays: Sequence[Array]) -> list[Any]:
        """The positional arguments, given an array for each buffer."""
        return list(arrays)


def map_leaves(value: Any, name: str, change: Callable[[Any, str], Any]) -> Any:
    """Rebuilds lists, tuples and dictionaries with each leaf changed. `change` also gets the leaf's name."""
    if type(value) is dict:
        return {key: map_leaves(item, f"{name}.{key}", change) for key, item in value.items()}
    is_named = isinstance(value, tuple) and hasattr(value, "_make") and not isinstance(value, Mark)
    if type(value) in (list, tuple) or is_named:
        items = [map_leaves(item, f"{name}.{index}", change) for index, item in enumerate(value)]
        return value._make(items) if is_named else type(value)(items)
    return change(value, name)


def leaves_of(value: Any) -> Iterator[Any]:
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves_of(item)
    else:
        yield value


def _fingerprint(value: object) -> object:
    """Of an argument that is passed on as it is. Other objects are not compared."""
    framework = framework_of(value)
    if framework:
        array = framework.row_major(value)
        place = framework.locate(array)
        return Memory(place.start, place.layout.bytes, None).read()
    is_numpy_scalar = type(value).__module__ == NUMPY.name and hasattr(value, "itemsize")
    return repr(value) if is_numpy_scalar or value is None or isinstance(value, (numbers.Number, str, bytes)) else None


class Arguments:
    """What a case's function returned for one seed."""

    def __init__(self, given: Any, names: Sequence[str]) -> None:
        given = given if type(given) is tuple else () if given is None else (given,)
        names = [*names, *(f"argument{index}" for index in range(len(names), len(given)))]
        self.buffers: list[Buffer] = []
        self.arrays: list[Array] = []  # These keep the places valid.
        self.places: list[Place] = []
        self.others: dict[str, object] = {}
        self.gpu: int | None = None
        for value, name in zip(given, names):
            map_leaves(value, name, self._note_device)
        self.template = [map_leaves(value, name, self._take) for value, name in zip(given, names)]
        self._refuse_aliases()

    def _note_device(self, value: Any, name: str) -> None:
        array = value.array if isinstance(value, Mark) else value
        framework = framework_of(array)
        if not framework and (isinstance(value, Mark) or hasattr(type(array), "__dlpack__")):
            raise Error(f"{name} is a {type(array).__name__}, and no plain array of NumPy, PyTorch, CuPy or JAX")
        gpu = framework.locate(array).gpu if framework else None
        if gpu is not None and self.gpu not in (None, gpu):
            raise Error(f"its arrays lie on GPUs {self.gpu} and {gpu}, and klab times one device")
        self.gpu = self.gpu if gpu is None else gpu

    def _take(self, value: Any, name: str) -> Any:
        """Beside arrays on a GPU, one on the host is an argument like any other."""
        mark = value if isinstance(value, Mark) else Mark(value, Role.IN)
        framework = framework_of(mark.array)
        if not framework or framework.locate(mark.array).gpu != self.gpu:
            if mark.role != Role.IN:
                raise Error(f"the output {name} lies on the host, and other arrays on a GPU")
            self.others[name] = _fingerprint(mark.array)
            return mark.array
        self.arrays.append(framework.resolved(mark.array))
        self.places.append(framework.locate(self.arrays[-1]))
        self.buffers.append(Buffer(name, mark.role, self.places[-1].layout, framework, mark.is_fixed))
        return _Slot(len(self.buffers) - 1)

    def _refuse_aliases(self) -> None:
        for output, place in zip(self.buffers, self.places):
            for other, beside in zip(self.buffers, self.places):
                if output.role != Role.IN and other is not output and place.overlaps(beside.start, beside.layout.bytes):
                    raise Error(
                        f"the output {output.name} shares memory with {other.name}; pass it once, as klab.inout"
                    )

    def require_like(self, first: "Arguments") -> None:
        """All inputs of a problem take turns in the same buffers."""
        for name in self.others.keys() & first.others.keys():
            if self.others[name] != first.others[name]:
                raise Error(f"{name} changes with the seed, which only an array on the device may; make it an axis")
        for ours, theirs in zip(self.buffers, first.buffers):
            if ours != theirs:
                raise Error(
                    f"{ours.name} changes its type, shape or strides with the seed: {theirs.layout}, {ours.layout}"
                )
        if (len(self.buffers), self.others.keys(), self.gpu) != (len(first.buffers), first.others.keys(), first.gpu):
            raise Error("the number of arguments, or their device, changes with the seed")

    def bind(self, arrays: Sequence[Array]) -> list[Any]:
        """The arguments, with these arrays for their buffers."""
        return [
            map_leaves(v, "", lambda leaf, _: arrays[leaf] if isinstance(leaf, _Slot) else leaf) for v in self.template
        ]


class _Slot(int):
    """In a template, the place of a buffer."""
