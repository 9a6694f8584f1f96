"""The shipped wave, Lorenz-96 and elasticity steps, with torch.compile as one more variant: klab run torch_cases.py"""

import os
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch_steps import MODELS, Buffer, Model, Run

import klab


def openmp_threads() -> int:
    """As many as klab takes. PyTorch would leave out a core's second thread."""
    given = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(given) if given.isdecimal() and int(given) else len(os.sched_getaffinity(os.getppid()))


def as_graph(model: Model) -> Run:
    """Python takes longer to launch a small kernel than the GPU does to run it."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model.run()
    return lambda spare_fields=model: graph.replay()  # type: ignore[misc] # A graph does not keep those alive.


def prepare(make: Callable[[bytes, Buffer], Model], *buffers: Tensor, problem: bytes) -> Run:
    """torch.compile, specialised for the problem's sizes."""
    # Detached, a buffer is no longer a view, so that Dynamo takes it for a spare field's equal.
    model = make(problem, lambda place, kind, shape: buffers[place].view(kind).view(shape).detach())
    if buffers[0].is_cpu:
        return model.run
    # Inductor tunes a kernel on copies of its outputs only if they fit under the allocator's past peak. Otherwise it
    # restores them from the host within each timing, which drowns the difference that it looks for.
    torch.empty(sum(buffer.nbytes for buffer in buffers) // 2, dtype=torch.uint8, device=buffers[0].device)
    model.run()
    return as_graph(model) if model.steps > 1 else model.run


torch.set_num_threads(openmp_threads())
for name, make in MODELS.items():
    klab.extend(name, arrays=torch).variant(partial(prepare, make), name="peer-torch", setup=True)
