"""Answers libklab's requests. harness/python/callbacks.c is the other side."""

import ctypes
import json
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _native
from ._arguments import Signature
from ._cases import Variants
from ._errors import Error, Skip, WrongResult
from ._instance import Instance
from ._native import Code
from ._problem import Problem

Request = dict[str, Any]


def code_of(error: BaseException) -> Code:
    """The frameworks' exceptions go by name, since klab imports none of them."""
    name = type(error).__name__
    if isinstance(error, Skip) or name == "OutOfResources":
        return Code.REFUSED
    is_exhausted = "RESOURCE_EXHAUSTED" in str(error) or "can't allocate memory" in str(error)
    if isinstance(error, MemoryError) or name == "OutOfMemoryError" or is_exhausted:
        return Code.NO_MEMORY
    return Code.MISMATCH if isinstance(error, WrongResult) else Code.INVALID if isinstance(error, Error) else Code.FAULT


def users_traceback(error: BaseException) -> traceback.TracebackException:
    """Without the frames of klab and of the import system."""
    shown = traceback.TracebackException.from_exception(error)
    own = str(Path(__file__).parent / "_"), "<frozen "
    shown.stack[:] = [frame for frame in shown.stack if not frame.filename.startswith(own)]
    return shown


def reason_for(error: BaseException) -> str:
    """On one line. It names the innermost place that is not in an installed package."""
    message = " ".join(str(error).split())
    if isinstance(error, (Error, Skip)):
        return message
    frames = [frame for frame in users_traceback(error).stack if "-packages/" not in frame.filename]
    where = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{where}{': ' if message else ''}{message}"


class Server:
    """`open_problem` gets a request, and whether no variant is open. `note` sees each exception."""

    def __init__(self, open_problem: Callable[[Request, bool], Problem], note: Callable[[BaseException], None]) -> None:
        self._open_problem, self._note = open_problem, note
        self._key: object = None
        self._problem: Problem | None = None
        self.instances: dict[int, Instance] = {}
        self.before_request: Callable[[Request], None] = lambda _: None
        self.callback = _native.Server(self._serve)

    def _serve(self, text: bytes, answer: int) -> None:
        try:
            request = json.loads(text)
            if request["task"] != "close":
                self.before_request(request)
            code, reply = Code.OK, json.dumps(getattr(self, f"_{request['task']}")(request), allow_nan=False)
        except BaseException as error:  # ctypes would only print it.
            code, reply = code_of(error), reason_for(error)
            self._note(error)
        _native.reply(answer, code, reply.encode(errors="replace"))

    def _describe(self, request: Request) -> object:
        self._key = self._problem = None
        problem = self._open_problem(request, not self.instances)
        description = problem.describe()
        self._key, self._problem = (request["case"], request["axes"]), problem
        return description

    def _described(self, request: Request) -> Problem:
        """Only a profile comes back to an earlier problem."""
        if self._key != (request["case"], request["axes"]):
            self._describe(request)
        assert self._problem
        return self._problem

    def _fill(self, request: Request) -> None:
        self._described(request).fill(request["buffers"], request["seed"])

    def _answer(self, request: Request) -> None:
        self._described(request).answer(request["buffers"])

    def _prepare_variant(self, request: Request) -> tuple[Signature, Variants]:
        problem = self._described(request)
        return problem, problem.case

    def _open(self, request: Request) -> int:
        problem, case = self._prepare_variant(request)
        if problem.gpu not in (None, request["device"]):
            raise Error(f"its arrays lie on GPU {problem.gpu}, and klab times GPU {request['device']}; see --device")
        variant = next(variant for variant in case.variants if variant.name == request["variant"])
        instance = Instance(problem, variant, request["knobs"], request["buffers"], request["stream"])
        state = ctypes.cast(instance.timed, ctypes.c_void_p).value or 0
        self.instances[state] = instance
        return state

    def _pack(self, request: Request) -> None:
        self.instances[request["state"]].pack(request["stream"])

    def _unpack(self, request: Request) -> None:
        self.instances[request["state"]].unpack(request["stream"])

    def _close(self, request: Request) -> None:
        self.instances.pop(request["state"]).close()
