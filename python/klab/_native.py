"""libklab, through ctypes. The numbers here are those of its public headers."""

import configparser
import ctypes
import json
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_ubyte, c_void_p
from enum import IntEnum, IntFlag
from pathlib import Path
from typing import Any, cast

from ._errors import Error


class Code(IntEnum):
    OK = 0
    INVALID = 1
    REFUSED = 2
    NO_MEMORY = 3
    FAULT = 5
    MISMATCH = 7


class Backend(IntFlag):
    CUDA = 1
    CPU = 2


class Role(IntEnum):
    IN = 0
    OUT = 1
    INOUT = 2
    SCRATCH = 3


class AxisKind(IntEnum):
    INTEGER = 0
    REAL = 1
    CHOICE = 2


class Status(ctypes.Structure):
    _fields_ = [("code", c_int), ("message", ctypes.c_char * 508)]


Server = ctypes.CFUNCTYPE(None, c_char_p, c_void_p)
TimedCall = ctypes.CFUNCTYPE(None, c_void_p)
AxisTaker = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_char_p, c_char_p)
ValueTaker = ctypes.CFUNCTYPE(None, c_void_p, c_double)

_FOLDER = Path(__file__).parent
_PATH = (_FOLDER / (_FOLDER / "_location.txt").read_text(encoding="utf-8").strip()).resolve()
_LIBRARY = ctypes.CDLL(str(_PATH))


def _raise_failure(status: Status, *_: object) -> None:
    if status.code != Code.OK:
        raise (MemoryError if status.code == Code.NO_MEMORY else Error)(status.message.decode(errors="replace"))


def _bind(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """A function that returns a status raises its failure."""
    function = _LIBRARY[f"klab_{name}"]
    function.restype, function.argtypes = result, arguments
    if result is Status:
        function.errcheck = cast(Any, _raise_failure)
    return function


alloc = _bind("alloc", Status, c_int, c_size_t, POINTER(c_void_p))
free = _bind("python_free_memory", None, c_int, c_void_p, c_size_t)
lend = _bind("python_lend", c_void_p, c_void_p, c_size_t, c_int)
copy = _bind("copy", Status, c_int, c_void_p, c_void_p, c_size_t, c_void_p)
fill = _bind("fill", Status, c_int, c_void_p, c_ubyte, c_size_t, c_void_p)
stream_wait = _bind("stream_wait", Status, c_int, c_void_p)
loan_take = _bind("loan_take", None, c_void_p)
loan_return = _bind("loan_return", None, c_void_p)
split_axes = _bind("split_axes", Status, c_char_p, AxisTaker, c_void_p)
expand_values = _bind("expand_values", Status, c_char_p, ValueTaker, c_void_p)
host_main = _bind("host_main", c_int, c_int, POINTER(c_char_p), c_void_p, c_void_p)
attach = _bind("python_attach", None, c_void_p)
reply = _bind("python_reply", None, c_void_p, c_int, c_char_p)
scale = _bind("scale_of", c_double, c_int, c_void_p, c_size_t, c_size_t)
has_gpu = _bind("python_has_gpu", c_bool)
read_rows = _bind("python_read_rows", Status, c_char_p, POINTER(c_char_p))
bench = _bind("python_bench", Status, c_char_p, c_int, c_bool, c_double, POINTER(c_char_p))
_free_json = _bind("python_free", None, c_char_p)


def json_from(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function whose last argument receives JSON."""
    text = c_char_p()
    function(*arguments, text)
    try:
        return json.loads(text.value or b"")
    finally:
        _free_json(text)


def command_path() -> Path:
    settings = configparser.ConfigParser(interpolation=None)
    settings.read(_PATH.with_name("libklab.conf"), encoding="utf-8")
    return _PATH.parent / settings["klab"]["command"]
