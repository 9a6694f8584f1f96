"""The shipped drift_cost, with Comet's own kernels as one more variant: klab run comet_cases.py drift_cost"""

import ctypes
import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from comet.core.cpu_wrapper import cpu_wrapper_chunked
from comet.core.cuda_wrapper import cost_function_full_3d_chunked
from numba import cuda
from torch import Tensor

import klab

BLOCK, CHUNK = 128, 10**8  # As Comet launches its kernel.


class DriftProblem(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_size_t) for name in ("size", "points", "segments")),
        ("dims", ctypes.c_int),
        ("pairs", ctypes.c_size_t),
        ("radius", ctypes.c_double),
        ("memory_limit", ctypes.c_size_t),
        ("scale", ctypes.c_double),
    ]


@dataclass
class Layout:
    """Comet's arrays. It always has three axes, and divides its overlap by sigma."""

    points: Tensor
    times: Tensor
    first: Tensor
    second: Tensor
    sigma: float
    drift: Tensor
    sums: Tensor  # The overlap, and then its slope in each element of `drift`.


def on_gpu(layout: Layout) -> Callable[[], None]:
    pairs = len(layout.first)
    terms = layout.sums.new_empty(min(pairs, CHUNK))
    tensors = [layout.points, layout.times, layout.first, layout.second, layout.drift, terms, layout.sums[:1]]
    points, times, first, second, drift, values, overlap, slopes = (
        cuda.as_cuda_array(tensor, sync=False) for tensor in [*tensors, layout.sums[1:].view(-1, 3)]
    )

    def evaluate() -> None:
        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        layout.sums.zero_()
        for start in range(0, pairs, CHUNK):
            count = min(CHUNK, pairs - start)
            kernel = cost_function_full_3d_chunked[math.ceil(count / BLOCK), BLOCK, stream]
            kernel(times, start, count, first, second, layout.sigma, 1.0, values, overlap, slopes, points, drift)

    return evaluate


def on_cpu(layout: Layout) -> Callable[[], None]:
    tensors = layout.drift, layout.points.double(), layout.times, layout.first, layout.second
    arrays = [tensor.numpy() for tensor in tensors]

    def evaluate() -> None:
        cost, slopes = cpu_wrapper_chunked(*arrays, layout.sigma, 1.0)
        layout.sums[0] = -cost
        layout.sums[1:] = torch.from_numpy(-slopes)

    return evaluate


@klab.extend("drift_cost", arrays=torch).variant(setup=True)
def peer_comet(coordinates: Tensor, segment_of: Tensor, pair_list: Tensor, correction: Tensor, cost: Tensor,
               gradient: Tensor, *, problem: bytes) -> Callable[[], None]:
    """Comet's kernel, which Numba compiles."""
    known = DriftProblem.from_buffer_copy(problem)
    points = coordinates.new_zeros(known.points, 3)
    points[:, : known.dims] = coordinates.view(known.dims, -1).T
    first, second = pair_list.view(torch.int32).view(-1, 2).T.contiguous()
    layout = Layout(points, segment_of.view(torch.int32), first, second, math.sqrt(known.scale) / 2,
                    correction.new_zeros(known.segments, 3), correction.new_zeros(1 + 3 * known.segments))
    evaluate = on_cpu(layout) if cost.is_cpu else on_gpu(layout)
    drift, slopes = (part.view(-1, 3).T[: known.dims] for part in (layout.drift, layout.sums[1:]))

    def run() -> None:
        drift.copy_(-correction.view(known.dims, -1))
        evaluate()
        torch.mul(layout.sums[:1], -layout.sigma, out=cost)
        torch.mul(slopes, layout.sigma, out=gradient.view(known.dims, -1))

    return run
