"""This interpreter as a worker of the native command. harness/python/file.h says when it is one."""

import ctypes
import faulthandler
import functools
import gc
import os
from typing import cast

from . import _frameworks, _native, _project
from ._arguments import Signature
from ._cases import Case, Variants
from ._errors import Error
from ._extension import Extension, signature_of
from ._host import prepare, show, unescaped
from ._native import Code
from ._problem import Problem
from ._server import Request, Server, code_of


@functools.cache
def _import(path: str, root: str, identity: str, *sources: str) -> dict[str, Variants]:
    if _project.identity_of(map(unescaped, sources)) != identity:
        raise Error(f"{unescaped(path).name}, or a module that it imports, was changed while it was in use")
    return {case.name: case for case in _project.import_cases(unescaped(path), unescaped(root))}


def _case_of(request: Request) -> Variants:
    file = request["file"]
    return _import(file["path"], file["root"], file["identity"], *file["sources"])[request["case"]]


def _start_afresh() -> None:
    gc.collect()
    for framework in _frameworks.imported():
        framework.forget()
        framework.release()


def _open_problem(request: Request, is_alone: bool) -> Problem:
    case = cast(Case, _case_of(request))
    if is_alone:
        _start_afresh()
    axes = {axis.name: axis.value(stored) for axis, stored in zip(case.axes, request["axes"])}
    problem = Problem(case, axes, seeds_globals=True)
    if (problem.gpu is None) != (request["backend"] == _native.Backend.CPU):
        raise Error("its arrays lie on another kind of device than those of the first problem; make two cases")
    return problem


def _note(error: BaseException) -> None:
    if code_of(error) == Code.FAULT:
        show(error)


def _expect_faults(request: Request) -> None:
    """The harness explains a fault at a guard page. Any other gets a traceback."""
    if request["task"] == "open":
        faulthandler.disable() if request["is_guarded"] else faulthandler.enable()


class _Worker(Server):
    """It also serves the variants of compiled cases, whose problems the harness makes."""

    def __init__(self) -> None:
        super().__init__(_open_problem, _note)
        self.before_request = _expect_faults
        self._compiled_problem: object = None

    def _prepare_variant(self, request: Request) -> tuple[Signature, Variants]:
        case = _case_of(request)
        if not isinstance(case, Extension):
            return super()._prepare_variant(request)
        if not self.instances and self._compiled_problem != (case.name, request["problem"]):
            self._compiled_problem = case.name, request["problem"]
            _start_afresh()
        return signature_of(case, request), case

    def _close(self, request: Request) -> None:
        """The harness allocates a compiled case's next problem without asking."""
        super()._close(request)
        for framework in _frameworks.imported() if self._compiled_problem and not self.instances else ():
            framework.release()


def run_command(arguments: list[str]) -> int:
    prepare()
    server = _Worker()
    _native.attach(server.callback)
    argv = (ctypes.c_char_p * (len(arguments) + 1))(*map(os.fsencode, arguments), None)
    return int(_native.host_main(len(arguments), argv, None, None))
