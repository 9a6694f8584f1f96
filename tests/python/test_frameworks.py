"""Honest functions pass as their frameworks have them, with no tolerance set."""

import gc
from functools import partial

import numpy as np
import pytest
from conftest import ON_GPU, Library, need

import klab

bench = partial(klab.bench, max_time=0.01)


def softmax(xp, x):
    weights = xp.exp(x - xp.amax(x, -1)[..., None])
    return weights / weights.sum(-1)[..., None]


def test_a_new_array(library):
    result = bench(lambda x, y: x + y, inputs=library.inputs(1000, 1000), reference=lambda x, y: y + x)
    assert result.status == "ok"
    assert {"answer", "changing-inputs", "new-inputs"} <= set(result.checks)
    assert ("unchanged-inputs" in result.checks) == (library.name != "jax")
    assert result.row["backend"] == ("cuda" if ON_GPU else "cpu")
    assert result.row["bytes"] == 12000
    assert min(result.samples_ns) <= result.median_ns <= max(result.samples_ns)


def test_several_outputs_and_scalars(library):
    def moments(x, power, *, shift=1):
        return {"power": x**power + shift, "rest": [x.sum(0), x > 0, float(x.max())]}

    (x,) = library.inputs((30, 70))(1)
    result = bench(moments, x, 2, reference=moments)
    assert result.status == "ok"
    assert [pair.partition("=")[0] for pair in result.row["tolerances"].split()] == [
        "result.power",
        *(f"result.rest.{i}" for i in range(3)),
    ]
    assert "result.rest.1=exact" in result.row["tolerances"]


def test_arrays_in_lists_and_dictionaries(library):
    def inputs(seed):
        x, y = library.inputs(100, 100)(seed)
        return [x, {"y": y, "mode": "sum"}], None

    def add(pair, nothing):
        assert pair[1]["mode"] == "sum" and nothing is None
        return pair[0] + pair[1]["y"]

    assert "changing-inputs" in bench(add, inputs=inputs, reference=add).checks


def write_double(x, y):
    y[...] = 2 * x


def write_and_return_double(x, y):
    write_double(x, y)
    return y


DOUBLES = [write_double, write_and_return_double, lambda x, y: 2 * x]


@pytest.mark.parametrize("function", DOUBLES)
@pytest.mark.parametrize("reference", DOUBLES)
def test_an_output_may_be_written_or_returned(mutable, function, reference):
    x, y = mutable.inputs(100, 100)(1)
    before = y.sum()
    result = bench(function, x, klab.out(y), reference=reference)
    assert (result.status, result.row["bytes"]) == ("ok", 800)
    assert y.sum() == before


def test_an_update_in_place_beside_a_result(mutable):
    def step(x):
        x *= 3
        return x + 1

    def inputs(seed):
        return klab.inout(mutable.inputs(100)(seed)[0])

    result = bench(step, inputs=inputs, reference=step)
    assert (result.status, result.row["bytes"]) == ("ok", 1200)
    with pytest.raises(klab.WrongResult, match=r"x\[\d+\] is"):
        bench(lambda x: 3 * x + 1, inputs=inputs, reference=step)


VIEWS = {
    "transposed": lambda x: x.T,
    "with gaps": lambda x: x[1::2, 3:17],
    "a column": lambda x: x[:, 5],
    "empty": lambda x: x[:0],
}


@pytest.mark.parametrize("view", VIEWS)
def test_strides_are_kept(mutable, view):
    def strides(array):
        return array.stride() if mutable.name == "torch" else array.strides

    def double(given, out, other):
        assert view == "empty" or strides(given) == strides(out) == strides(x)
        out[...] = 2 * given
        return given[..., None].swapaxes(0, -1) + 1, other + 1

    x, y = map(VIEWS[view], mutable.inputs((20, 30), (20, 30))(1))
    (other,) = mutable.inputs(10)(2)

    def reference(given, out, other):
        return 2 * given, given[..., None].swapaxes(0, -1) + 1, other + 1

    assert bench(double, x, klab.out(y), other, reference=reference).status == "ok"
    assert bench(reference, x, klab.out(y), other, reference=double).status == "ok"


def test_reversed_and_broadcast_arrays():
    x = np.arange(12.0).reshape(3, 4)[::-1, ::-2]
    y = np.broadcast_to(np.arange(2.0), (3, 2))
    assert bench(np.add, x, y, reference=lambda *_: x + y).status == "ok"


@pytest.mark.parametrize("dtype", ["float16", "complex64", "int32", "int8"])
def test_types(library, dtype):
    def twice(x):
        return x + x

    assert bench(twice, inputs=library.inputs(500, dtype=dtype), reference=twice).status == "ok"


@pytest.mark.parametrize("name", ["torch", "jax"])
@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_narrow_types(name, dtype):
    library = Library(name)

    def scaled(x, factor=2):
        return library.cast(library.cast(x, "float32") * factor, dtype)

    inputs = library.inputs(500, dtype=dtype)
    assert bench(scaled, inputs=inputs, reference=scaled).status == "ok"
    with pytest.raises(klab.WrongResult):
        bench(partial(scaled, factor=4), inputs=inputs, reference=scaled)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_a_long_matrix_product(torch_library, dtype):
    def in_pieces(a, b):
        wide = a.dtype if a.itemsize >= 4 else torch_library.xp.float32
        return sum(a[:, k : k + 16].to(wide) @ b[k : k + 16].to(wide) for k in range(0, len(b), 16)).to(a.dtype)

    def exact(a, b):
        return (a.double() @ b.double()).to(a.dtype)

    inputs = torch_library.inputs((24, 8192), (8192, 24), dtype=dtype)
    assert bench(in_pieces, inputs=inputs, reference=exact).status == "ok"
    with pytest.raises(klab.WrongResult):
        bench(lambda a, b: a[:, 16:] @ b[16:], inputs=inputs, reference=exact)


def test_a_dot_product_that_may_cancel(mutable):
    def exact(x, y):
        return mutable.cast(mutable.cast(x, "float64") @ mutable.cast(y, "float64"), "float32")

    assert bench(lambda x, y: x @ y, inputs=mutable.inputs(100000, 100000), reference=exact).status == "ok"


@pytest.mark.parametrize("sharpness", [1, 30])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_softmax(torch_library, dtype, sharpness):
    def exact(x):
        return softmax(torch_library.xp, (x * sharpness).double()).to(x.dtype)

    inputs = torch_library.inputs((4, 30000), dtype=dtype)
    assert bench(lambda x: (x * sharpness).softmax(-1), inputs=inputs, reference=exact).status == "ok"
    with pytest.raises(klab.WrongResult):
        bench(torch_library.xp.zeros_like, inputs=inputs, reference=exact)


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_attention(torch_library, dtype, is_causal):
    torch = torch_library.xp

    def exact(q, k, v, factor=1 / 8):
        scores = q.double() @ k.double().mT * factor
        if is_causal:
            scores = scores.masked_fill(torch.ones_like(scores).triu(1).bool(), float("-inf"))
        return (softmax(torch, scores) @ v.double()).to(q.dtype)

    def fused(q, k, v):
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal)

    inputs = torch_library.inputs(*[(1, 1, 512, 64)] * 3, dtype=dtype)
    assert bench(fused, inputs=inputs, reference=exact).status == "ok"
    with pytest.raises(klab.WrongResult):
        bench(partial(exact, factor=1 / 7), inputs=inputs, reference=exact)


def test_attention_against_a_reference_that_is_in_bfloat16_too(torch_library):
    fused = torch_library.xp.nn.functional.scaled_dot_product_attention
    inputs = torch_library.inputs(*[(1, 2, 512, 64)] * 3, dtype="bfloat16")
    assert bench(fused, inputs=inputs, reference=lambda q, k, v: (q @ k.mT / 8).softmax(-1) @ v).status == "ok"


def test_gradients(torch_library):
    def gradient(x):
        return torch_library.xp.autograd.grad((x * x).sum(), x)

    (x,) = torch_library.inputs(100)(1)
    assert bench(gradient, x.requires_grad_(), reference=lambda x: 2 * x).status == "ok"


def test_a_backward_pass_and_autocast(torch_library):
    def backward(x, seed):
        x.softmax(-1).backward(seed)
        return x.grad

    def inputs(seed):
        x, y = torch_library.inputs((32, 32), (32, 32))(seed)
        return x.requires_grad_(), y

    torch = torch_library.xp
    assert bench(backward, inputs=inputs, reference=backward).status == "ok"
    with torch.autocast("cuda" if ON_GPU else "cpu", torch.bfloat16):
        assert bench(torch.mm, inputs=inputs, reference=torch.mm).status == "ok"


def test_a_number_has_the_precision_of_the_arguments(torch_library):
    inputs = torch_library.inputs(10000)
    assert bench(lambda x: x.flip(0).sum().item(), inputs=inputs, reference=lambda x: x.sum().item()).status == "ok"
    with pytest.raises(klab.WrongResult):
        bench(lambda x: 0j, inputs=inputs, reference=lambda x: 3 + 1j)


def test_compiling_stays_out_of_the_samples(torch_library):
    calls = []

    def backend(graph, _):
        calls.append("compiled")
        return graph.forward

    compiled = torch_library.xp.compile(lambda x: x.sin() + 1, backend="inductor" if ON_GPU else backend)
    result = bench(compiled, inputs=torch_library.inputs(1000), reference=lambda x: x.sin() + 1)
    assert result.status == "ok"
    assert result.row["setup_ns"] > 0
    assert ON_GPU or calls == ["compiled"]


def test_jax_may_donate_its_arguments():
    library = Library("jax")
    donating = need("jax").jit(lambda x: x * 2, donate_argnums=0)
    assert bench(donating, inputs=library.inputs(1000), reference=lambda x: x + x).status == "ok"


def test_a_closure(library):
    (x,) = library.inputs(1000)(1)
    result = bench(lambda: x + x, reference=lambda: 2 * x)
    assert (result.status, result.row["backend"]) == ("ok", "cuda" if ON_GPU else "cpu")
    assert {"changing-inputs", "unchanged-inputs"} <= set(result.missing_checks)


def test_an_argument_that_is_kept_stays_readable(mutable):
    kept = []

    def double(x):
        kept[:] = [x]
        return 2 * x

    (x,) = mutable.inputs(1 << 22)(1)
    bench(double, x, reference=lambda x: x + x)
    bench(lambda y: y + 1, x + 1)
    gc.collect()
    assert bool((kept[0] == x).all())
