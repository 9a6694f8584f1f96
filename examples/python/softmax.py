"""A softmax in Triton, against PyTorch's: klab run softmax.py"""

import torch
import triton
import triton.language as tl

import klab


@triton.jit
def softmax_rows(x, y, n, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + columns
    row = tl.load(x + at, mask=columns < n, other=float("-inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row))
    tl.store(y + at, weights / tl.sum(weights), mask=columns < n)


@klab.case(n="1000,2^10..2^14:2", rows=4096, dtype=[torch.float32, torch.bfloat16])
def softmax(n: int, rows: int, dtype: torch.dtype) -> torch.Tensor:
    return torch.randn(rows, n, dtype=dtype, device="cuda")


@softmax.reference
def exact(x: torch.Tensor) -> torch.Tensor:
    return x.double().softmax(-1).to(x.dtype)


@softmax.variant(num_warps=[1, 2, 4, 8, 16, 32])
def fused(x: torch.Tensor, num_warps: int = 8) -> torch.Tensor:
    """One block holds a row."""
    y = torch.empty_like(x)
    softmax_rows[(len(x),)](x, y, x.shape[1], triton.next_power_of_2(x.shape[1]), num_warps=num_warps)
    return y


@softmax.variant
def peer_torch(x: torch.Tensor) -> torch.Tensor:
    return x.softmax(-1)
