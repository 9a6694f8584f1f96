"""Containers of arrays: lists, tuples, dictionaries, dataclasses, namespaces and JAX's pytrees."""

import copy
import dataclasses
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from ._cases import Mark

Children = list[tuple[object, Any]]  # Each with its key or its position.


def _pytree(value: Any) -> tuple[list[Any], Any] | None:
    """One level of it, if it is a node that was registered with JAX."""
    jax = sys.modules.get("jax")
    if not jax or value is None or jax.tree_util.all_leaves([value]):
        return None
    children, structure = jax.tree_util.tree_flatten(value, is_leaf=lambda node: node is not value)
    return children, structure


def _has_fields(value: Any) -> bool:
    return isinstance(value, SimpleNamespace) or dataclasses.is_dataclass(value) and not isinstance(value, type)


def _children(value: Any) -> Children | None:
    """None for a leaf."""
    if isinstance(value, Mark):
        return None
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, (list, tuple)):
        return list(enumerate(value))
    if isinstance(value, SimpleNamespace):
        return list(vars(value).items())
    if _has_fields(value):
        return [(field.name, getattr(value, field.name, None)) for field in dataclasses.fields(value)]
    pytree = _pytree(value)
    return list(enumerate(pytree[0])) if pytree else None


def _rebuilt(value: Any, children: Children) -> Any:
    items = [item for _, item in children]
    if isinstance(value, (list, tuple)):
        return getattr(value, "_make", type(value))(items)
    if not isinstance(value, dict) and not _has_fields(value):
        pytree = _pytree(value)
        assert pytree
        return pytree[1].unflatten(items)
    made = copy.copy(value)
    for key, item in children:
        made.__setitem__(key, item) if isinstance(made, dict) else object.__setattr__(made, str(key), item)
    return made


def map_leaves(value: Any, name: str, change: Callable[[Any, str], Any]) -> Any:
    """`change` gets each leaf with its name. A container in which nothing changes is not copied."""
    children = _children(value)
    if children is None:
        return change(value, name)
    changed = [(key, map_leaves(item, f"{name}.{key}", change)) for key, item in children]
    return value if all(new is old for (_, new), (_, old) in zip(changed, children)) else _rebuilt(value, changed)


def leaves_of(value: Any, name: str, has_key: bool = False) -> Iterator[tuple[Any, str, bool]]:
    """Each with its name, and whether a key or a field is a part of that."""
    children = _children(value)
    if children is None:
        yield value, name, has_key
    for key, item in children or ():
        yield from leaves_of(item, f"{name}.{key}", has_key or isinstance(value, dict) or _has_fields(value))
