"""What only a GPU has: the examples' kernels, streams, graphs, guard pages and the kernels' resources."""

import time
from pathlib import Path

import pytest
from conftest import need

import klab

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "python"
BRIEFLY = "--max-time", "0.02"


@pytest.mark.parametrize(
    ("example", "module", "axes"),
    [("softmax.py", "triton", "n=1000"), ("matmul.py", "triton", "m,n,k=1000x520x264"), ("axpy.py", "cupy", "n=1000")],
)
def test_an_example_gets_every_check(folder, example, module, axes):
    need(module)
    folder.klab("run", EXAMPLES / example, "-a", axes, "--out", "run", *BRIEFLY)
    rows = klab.load(folder.path / "run")
    assert rows
    for row in rows:
        assert (row["status"], row["backend"], row["missing_checks"]) == ("ok", "cuda", ""), row
        assert "ungated" not in row["flags"] and row["registers"] > 0 and row["occupancy_pct"] > 0, row


def test_a_new_file_runs_as_it_stands(folder):
    need("triton")
    folder.klab("new", "mine.py")
    assert "1 ok" in folder.klab("check", "mine.py", "mine", "-a", "n=1000")


def test_a_triton_kernel_without_its_mask_and_knobs_that_do_not_fit(folder):
    need("triton")
    source = (EXAMPLES / "softmax.py").read_text()
    masked = 'tl.load(x + at, mask=columns < n, other=float("-inf"))'
    assert masked in source
    folder.write("unmasked.py", source.replace(masked, 'tl.where(columns < n, tl.load(x + at), float("-inf"))'))
    chosen = "--variant", "fused", "-a", "n=600", "-a", "rows=64", "-a", "dtype=float32"
    assert "past the end of x" in folder.klab("check", "unmasked.py", *chosen, status=1)

    knobs = "--knob", "num_stages=3,12", "--knob", "TN=256", "--variant", "tiled"
    folder.klab("run", EXAMPLES / "matmul.py", "-a", "m,n,k=2048x2048x2048", *knobs, "--out", "run", *BRIEFLY)
    assert [row["status"] for row in klab.load(folder.path / "run")] == ["ok", "skipped"]


def test_a_graph(torch_library):
    calls = []

    def chain(x):
        calls.append(None)
        for _ in range(400):
            x = x + 1
        return x

    result = klab.bench(chain, inputs=torch_library.inputs(1000), reference=lambda x: x + 400, graph=True)
    assert result.status == "ok" and "ungated" not in result.flags
    assert len(calls) == 3


def test_the_stream_is_held_while_python_works(mutable):
    def dawdle(x):
        time.sleep(0.005)
        return 2 * x

    result = klab.bench(dawdle, inputs=mutable.inputs(1000), reference=lambda x: x + x)
    assert "ungated" not in result.flags and "streams" in result.checks


def test_a_cupy_function_on_pytorch_tensors(torch_library):
    cupy = need("cupy")

    def double(x, y):
        cupy.multiply(cupy.asarray(x), 2, out=cupy.asarray(y))

    def inputs(seed):
        x, y = torch_library.inputs(1 << 20, 1 << 20)(seed)
        return x, klab.out(y)

    assert klab.bench(double, inputs=inputs, reference=lambda x, y: 2 * x).status == "ok"


def test_the_callers_stream_and_device_are_left_alone(torch_library):
    cuda = torch_library.xp.cuda
    with cuda.stream(cuda.Stream()):
        before = cuda.current_stream(), cuda.current_device()
        assert klab.bench(abs, inputs=torch_library.inputs(1000), reference=abs).status == "ok"
        assert (cuda.current_stream(), cuda.current_device()) == before
