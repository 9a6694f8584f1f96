"""A kernel in Triton. To check, time and plot it: klab run FILE --report"""

import torch
import triton
import triton.language as tl

import klab


@triton.jit
def NAME_kernel(x, y, n, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.exp(tl.load(x + at, mask=at < n)), mask=at < n)


# The sizes, and the arguments for each. klab calls this again for other inputs.
@klab.case(name="NAME", n="1000,2^12..2^24:4")
def case(n: int) -> torch.Tensor:
    return torch.randn(n, device="cuda")


@case.reference
def exact(x: torch.Tensor) -> torch.Tensor:
    return x.double().exp().float()


# `klab tune` tries these values. The first is the default.
@case.variant(BLOCK=[1024, 256, 4096], num_warps=[4, 2, 8])
def blocks(x: torch.Tensor, BLOCK: int, num_warps: int) -> torch.Tensor:
    y = torch.empty_like(x)
    NAME_kernel[(triton.cdiv(len(x), BLOCK),)](x, y, len(x), BLOCK, num_warps=num_warps)
    return y
