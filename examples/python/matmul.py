"""A BF16 matrix product in Triton, against PyTorch's: klab tune matmul.py -a m,n,k=4096x4096x4096"""

import torch
import triton
import triton.language as tl

import klab


@triton.jit
def tiles(a, b, c, m, n, k, TM: tl.constexpr, TN: tl.constexpr, TK: tl.constexpr):  # type: ignore[no-untyped-def]
    rows = tl.program_id(0) * TM + tl.arange(0, TM)[:, None]
    columns = tl.program_id(1) * TN + tl.arange(0, TN)[None, :]
    sums = tl.zeros((TM, TN), tl.float32)
    for step in range(0, tl.cdiv(k, TK)):
        inner = step * TK + tl.arange(0, TK)
        left = tl.load(a + rows * k + inner[None, :], mask=(rows < m) & (inner[None, :] < k), other=0)
        right = tl.load(b + inner[:, None] * n + columns, mask=(inner[:, None] < k) & (columns < n), other=0)
        sums = tl.dot(left, right, sums)
    tl.store(c + rows * n + columns, sums, mask=(rows < m) & (columns < n))


@klab.case("m,n,k=(1000,520,264),(2048,2048,2048),(4096,4096,4096)")
def matmul(m: int, n: int, k: int) -> tuple[torch.Tensor, ...]:
    a, b, c = (torch.randn(shape, dtype=torch.bfloat16, device="cuda") for shape in ((m, k), (k, n), (m, n)))
    return a, b, klab.out(c)


matmul.work(flops=lambda m, n, k: 2 * m * n * k)


@matmul.reference
def exact(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
    c.copy_(a.double() @ b.double())


@matmul.variant(TM=[128, 64], TN=[128, 64, 256], TK=[64, 32], num_warps=[8, 4], num_stages=[3, 4])
def tiled(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor, **knobs: int) -> None:
    """A block sums one tile of the product."""
    (m, k), n = a.shape, b.shape[1]
    tiles[triton.cdiv(m, knobs["TM"]), triton.cdiv(n, knobs["TN"])](a, b, c, m, n, k, **knobs)


@matmul.variant
def peer_torch(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
    torch.mm(a, b, out=c)
