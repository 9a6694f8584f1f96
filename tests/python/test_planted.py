"""Each of these functions has a fault that a single comparison, or none, would miss."""

import ctypes
import threading
import time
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

    with pytest.raises(klab.WrongResult):
        bench(cached, inputs=library.inputs(1000), reference=double)


def test_a_result_that_is_cached_by_the_input():
    cache = {}

    def cached(x):
        key = x.tobytes()
        if key not in cache:
            time.sleep(0.03)
            cache[key] = 2 * x
        return cache[key]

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


def test_a_result_that_jax_still_works_on():
    jax = need("jax")
    with pytest.raises(klab.WrongResult, match="after the timer"):
        bench(lambda x: 2 * jax.numpy.array(x), np.arange(100, dtype="float32"), reference=double)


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
