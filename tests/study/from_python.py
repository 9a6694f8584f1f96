#!/usr/bin/env python3
"""from_python.py KLAB OUT: on a GPU, whether Python cases are timed as compiled ones are.

It times one kernel from C and through CuPy in the same run, and has `klab ab` judge a Triton kernel that does 3% more
work. The status is 1 if the two times differ by over 2% and over 0.3 us, or if the slowdown passes.
"""

import csv
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent.parent / "examples"

THROUGH_CUPY = """
import re, pathlib, cupy, klab

source = pathlib.Path({source!r})
text = re.search(r"__global__.*?\\n}}", source.read_text(), re.S)[0]
kernel = cupy.RawKernel('extern "C" ' + text, "saxpy")

@klab.extend("saxpy", source, arrays=cupy).variant
def through_cupy(x, y, *, n):
    kernel((-(-n // 256),), (256,), (cupy.uint64(n), cupy.float32(1.5), x, y))
"""

RELAXATION = """
import torch, triton, triton.language as tl, klab

@triton.jit
def relax(x, y, steps):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    target = tl.load(x + at)
    value = tl.zeros_like(target)
    for _ in range(steps):
        value = 0.5 * value + target
    tl.store(y + at, value)

case = klab.case(name="relax", n=2**20)(lambda n: torch.randn(n, device="cuda"))
case.reference(lambda x: 2 * x)

@case.variant
def auto(x):
    y = torch.empty_like(x)
    relax[(len(x) // 256,)](x, y, {steps})
    return y
"""


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def times_agree(klab: str, out: Path) -> bool:
    (out / "both.py").write_text(THROUGH_CUPY.format(source=str(EXAMPLES / "saxpy" / "saxpy.cu")), encoding="utf-8")
    selection = ["--backend", "cuda", "--block", "256", "-a", "n=2^10..2^26:4"]
    subprocess.run([klab, "run", "both.py", *selection, "--out", "both", "--overwrite"], cwd=out, check=True)
    rows = [row for row in read_rows(out / "both" / "results.csv") if row["case"] == "saxpy"]
    times = {(row["params"], row["variant"]): float(row["median_ns"]) for row in rows}
    agree = True
    for params in dict.fromkeys(row["params"] for row in rows):
        compiled, python = times[params, "threads"], times[params, "through_cupy"]
        print(f"{params}: {compiled / 1000:.2f} us from C, {python / 1000:.2f} us from Python")
        agree &= abs(python - compiled) <= max(0.02 * compiled, 300)
    return agree


def slowdown_fails(klab: str, out: Path) -> bool:
    for side, steps in ("base", 3200), ("new", 3296):
        (out / side).mkdir(exist_ok=True)
        (out / side / "relax.py").write_text(RELAXATION.format(steps=steps), encoding="utf-8")
    subprocess.run([klab, "ab", "base/relax.py", "new/relax.py", "--out", "ab", "--overwrite"], cwd=out, check=False)
    return [row["verdict"] for row in read_rows(out / "ab" / "comparison.csv")] == ["slower"]


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    klab, out = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2])
    out.mkdir(parents=True, exist_ok=True)
    return 0 if all([times_agree(klab, out), slowdown_fails(klab, out)]) else 1


if __name__ == "__main__":
    sys.exit(main())
