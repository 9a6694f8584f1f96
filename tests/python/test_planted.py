"""Each of these functions has a fault that a single comparison, or none, would miss."""

import collections
import ctypes
import dataclasses
import itertools
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from conftest import ON_GPU, Library, need

import klab

bench = partial(klab.bench, max_time=0.01)


def double(x):
    return 2 * x


def test_a_cached_result(library):
    cache = {}

    def cached(x):
        if x.shape not in cache:
            cache[x.shape] = 2 * x
        return cache[x.shape]

    # CUPTI finds nothing to time before the input has changed.
    with pytest.raises(klab.Error if ON_GPU and library.name == "jax" else klab.WrongResult):
        bench(cached, inputs=library.inputs(1000), reference=double)


def test_a_result_that_is_cached_by_the_input():
    cache = {}

    def cached(x):
        key = x.tobytes()
        if key not in cache:
            time.sleep(0.03)
            cache[key] = 2 * x
        return cache[key].copy()

    assert "faster-on-repeats" in bench(cached, inputs=Library("numpy").inputs(100), reference=double).flags


@pytest.mark.parametrize("count", [100, 5000])
def test_empty_memory_that_holds_the_last_answer(mutable, count):
    calls = []

    def lazy(x):
        y = mutable.xp.empty_like(x)
        calls.append(None)
        if len(calls) < 5:
            y[...] = x
        return y

    with pytest.raises(klab.WrongResult):
        bench(lazy, *mutable.inputs(count)(1), reference=lambda x: x + 0)


@pytest.mark.parametrize("delay", [0, 0.002, 0.05])
@pytest.mark.parametrize("pool", [False, True])
def test_a_thread_that_does_not_rejoin(delay, pool):
    def work(x, y):
        time.sleep(delay)
        y[...] = 2 * x

    def escaping(x, y):
        executor.submit(work, x, y) if pool else threading.Thread(target=work, args=(x, y)).start()

    def joining(x, y):
        executor.submit(write, x, y).result()

    def write(x, y):
        y[...] = 2 * x

    x, y = Library("numpy").inputs(1 << 20, 1 << 20)(1)
    with ThreadPoolExecutor(1) as executor:
        assert bench(joining, x, klab.out(y), reference=write).status == "ok"
        with pytest.raises(klab.WrongResult):
            bench(escaping, x, klab.out(y), reference=write)


def test_a_thread_that_its_first_call_hid(monkeypatch):
    """As on a busy machine, the late work is done before any result is compared. It shows only in klab's pauses."""
    calls, late = itertools.count(), []

    def write(x, y):
        y[...] = 2 * x

    def escaping(x, y):
        late.append(lambda: write(x, y))
        if next(calls) < 3:  # Two calls open it.
            late.pop()()

    monkeypatch.setattr(time, "sleep", lambda _: late and late.pop()())
    x, y = Library("numpy").inputs(1000, 1000)(1)
    with pytest.raises(klab.WrongResult, match="changed after it returned"):
        bench(escaping, x, klab.out(y), reference=write)


def test_a_changed_input_in_a_container(mutable):
    def in_place(state):
        state.layers["w"] *= 2

    (x,) = mutable.inputs(100)(1)
    before = x.sum()
    with pytest.raises(klab.WrongResult, match=r"it changed its input: state.layers.w\["):
        bench(in_place, types.SimpleNamespace(layers=collections.OrderedDict(w=x)))
    assert x.sum() == before


def test_a_changed_input(mutable):
    def in_place(x):
        x *= 2
        return x + 0

    with pytest.raises(klab.WrongResult, match="it changed its input: x.*klab.inout"):
        bench(in_place, *mutable.inputs(100)(1), reference=double)


def test_a_result_that_is_computed_when_it_is_read():
    class Promise:
        def __init__(self, x):
            self.x = x

        def __array__(self, *_, **__):
            return 2 * self.x

    class Subclass(np.ndarray):
        pass

    x = np.arange(100.0)
    with pytest.raises(klab.WrongResult, match="a Promise, which is no plain array"):
        bench(Promise, x, reference=double)
    with pytest.raises(klab.WrongResult, match="a Subclass, which is no plain array"):
        bench(lambda x: (2 * x).view(Subclass), x, reference=double)
    with pytest.raises(klab.WrongResult, match="a generator"):
        bench(lambda x: (2 * value for value in x), x, reference=double)


def test_jax_is_awaited_whatever_its_arguments_are():
    jax = need("jax")
    results = []

    def slow(a):
        assert all(result.is_ready() for result in results[2:])
        results.append(compiled(a))
        return results[-1]

    with jax.default_device(jax.devices("cpu")[0]):
        compiled = jax.jit(lambda a: jax.numpy.tanh(a @ a) @ a)
        assert bench(slow, np.ones((700, 700), "float32"), cache="hot").status == "unchecked"


def test_an_output_of_the_callers_that_is_written_only_in_part(mutable):
    x, y = mutable.inputs(1000, 1000)(1)

    def write(count):
        y[:count] = 2 * x[:count]
        return y

    assert bench(lambda: write(1000), reference=lambda: 2 * x).status == "ok"
    for function in (lambda: write(500)), (lambda: y):
        with pytest.raises(klab.WrongResult):
            bench(function, reference=lambda: write(1000))
        assert bool((y == 2 * x).all())


def test_outputs_go_by_their_keys(library):
    @dataclasses.dataclass
    class Range:
        low: object
        high: object

    (x,) = library.inputs((8, 50))(1)
    low, high = (lambda x: library.xp.amin(x, 1)), (lambda x: library.xp.amax(x, 1))
    check = partial(bench, reference=lambda x: Range(low(x), high(x)))
    assert check(lambda x: {"high": high(x), "low": low(x)}, x).status == "ok"
    assert check(lambda x: (low(x), high(x)), x).status == "ok"
    with pytest.raises(klab.WrongResult, match=r"result.low\[0\] is"):
        check(lambda x: {"high": low(x), "low": high(x)}, x)
    with pytest.raises(klab.WrongResult, match="it returned result.least, result.high"):
        check(lambda x: {"least": low(x), "high": high(x)}, x)


def test_a_state_that_jax_knows_as_a_pytree():
    library = Library("jax")

    @library.module.tree_util.register_pytree_node_class
    class State:
        def __init__(self, weights):
            self.weights = weights

        def tree_flatten(self):
            return [self.weights], None

        @classmethod
        def tree_unflatten(cls, _, children):
            return cls(*children)

    def step(state, _key, rate=0.5):
        return state.weights.sum(), State(state.weights * rate)

    def inputs(seed):
        return State(*library.inputs(100)(seed)), library.module.random.key(0)

    assert "changing-inputs" in bench(step, inputs=inputs, reference=step).checks
    with pytest.raises(klab.WrongResult):
        bench(partial(step, rate=1), inputs=inputs, reference=step)


def test_a_layout_that_leaves_the_work_undone(torch_library):
    (x,) = torch_library.inputs((20, 20))(1)
    for reason, function, reference in [
        ("other strides", lambda x: x.clone().T, lambda x: x.T.contiguous()),
        ("broadcast", lambda x: (x[0] + 1).expand(9, -1), lambda x: (x[0] + 1).repeat(9, 1)),
        ("conjugate", lambda x: (x * 1j).conj(), lambda x: (x * 1j).conj_physical()),
    ]:
        with pytest.raises(klab.WrongResult, match=reason):
            bench(function, x, reference=reference)
        assert bench(function, x, reference=function).status == "ok"


def test_a_tolerance_for_floats_does_not_loosen_indices():
    def largest(x, slip=0):
        return x.max(1), x.argmax(1) + slip

    inputs = Library("numpy").inputs((4, 5000))
    with pytest.raises(klab.WrongResult, match="result.1"):
        bench(partial(largest, slip=1), inputs=inputs, reference=largest, atol=1, rtol=0.01)
    assert bench(lambda x: x.argmax(1) + 1, inputs=inputs, reference=lambda x: x.argmax(1), atol=1).status == "ok"


def test_bfloat16_is_not_a_licence(torch_library):
    a, b = torch_library.inputs((256, 256), (256, 256), dtype="bfloat16")(1)
    a[0] *= 30

    def mostly_off(a, b):
        product = a @ b
        product[1:] *= 1.15
        return product

    with pytest.raises(klab.WrongResult):
        bench(mostly_off, a, b, reference=lambda a, b: a @ b)
    with pytest.raises(klab.WrongResult):
        bench(lambda x: x[:, :240].sum(-1), b.abs(), reference=lambda x: x.sum(-1))


def test_a_view_in_place_of_a_copy(mutable):
    (x,) = mutable.inputs((20, 30))(1)
    with pytest.raises(klab.WrongResult, match="view of an input"):
        bench(lambda x: x.T, x, reference=lambda x: x.T + 0)
    assert bench(lambda x: x.T, x, reference=lambda x: x.swapaxes(0, 1)).status == "ok"


def test_a_drop_to_half_precision(library):
    def rounded(x):
        return library.cast(library.cast(x, "float16"), "float32")

    def exact(a, b):
        return (a[:, :, None] * b).sum(1)

    inputs = library.inputs((32, 512), (512, 32))
    for function in lambda a, b: exact(rounded(a), b), lambda a, b: rounded(exact(a, b)):
        with pytest.raises(klab.WrongResult):
            bench(function, inputs=inputs, reference=exact)
        assert bench(function, inputs=inputs, reference=exact, rtol=2e-3).status == "ok"


def test_a_drop_to_single_precision():
    with pytest.raises(klab.WrongResult):
        bench(lambda x: np.sin(x.astype("float32")).astype(x.dtype), np.arange(100.0), reference=np.sin)


@pytest.mark.parametrize("mask", [-1e30, -np.inf])
def test_a_mask_does_not_widen_the_tolerance(mask):
    def masked(x, factor=1):
        return np.where(np.arange(1000) < 100, x * np.float32(factor), np.float32(mask))

    inputs = Library("numpy").inputs((8, 1000))
    assert bench(masked, inputs=inputs, reference=masked).status == "ok"
    with pytest.raises(klab.WrongResult):
        bench(partial(masked, factor=1.01), inputs=inputs, reference=masked)


def test_a_wrong_shape_type_or_count(library):
    (x,) = library.inputs((4, 6))(1)
    faults = {
        r"result is float32\[24\], expected float32\[4, 6\]": lambda x: 2 * x.reshape(24),
        r"result is float16\[4, 6\], expected float32\[4, 6\]": lambda x: library.cast(2 * x, "float16"),
        "it returned 2 arrays, where the reference has 1": lambda x: (2 * x, 2 * x),
        "it returned 0 arrays": lambda x: None,
    }
    for reason, function in faults.items():
        with pytest.raises(klab.WrongResult, match=reason):
            bench(function, x, reference=double)


def test_one_wrong_element_is_named(mutable):
    def nearly(x):
        y = 2 * x
        y[2, 5] += 1
        return y

    with pytest.raises(klab.WrongResult, match=r"result\[2, 5\] is .*1 of 24 differ"):
        bench(nearly, *mutable.inputs((4, 6))(1), reference=double)


def test_an_output_that_is_added_to(mutable):
    def accumulate(x, y):
        y += 2 * x

    (x,) = mutable.inputs(100)(1)
    with pytest.raises(klab.WrongResult):
        bench(accumulate, x, klab.out(0 * x), reference=lambda x, y: 2 * x)


def test_a_write_past_the_end_or_into_a_gap():
    def overrun(x, y, step):
        y[...] = 2 * x
        ctypes.c_double.from_address(y.ctypes.data + step).value = 7

    x, y = np.arange(100.0), np.empty(200)
    with pytest.raises(klab.WrongResult, match="wrote past its buffer"):
        bench(overrun, x, klab.out(y[:100]), 800, reference=lambda x, *_: 2 * x)
    with pytest.raises(klab.WrongResult, match=r"\[1\] is 7"):
        bench(overrun, x, klab.out(y[::2]), 8, reference=lambda x, *_: 2 * x)


if ON_GPU:

    def test_a_side_stream_that_does_not_rejoin(torch_library):
        torch = torch_library.xp
        side = torch.cuda.Stream()

        def on_side_stream(x, rejoins):
            main = torch.cuda.current_stream()
            side.wait_stream(main)
            with torch.cuda.stream(side):
                torch.cuda._sleep(100000)
                y = 2 * x
            if rejoins:
                main.wait_stream(side)
            return y

        inputs = torch_library.inputs(1 << 20)
        assert bench(partial(on_side_stream, rejoins=True), inputs=inputs, reference=double).status == "ok"
        with pytest.raises(klab.WrongResult, match="escapes"):
            bench(partial(on_side_stream, rejoins=False), inputs=inputs, reference=double)
