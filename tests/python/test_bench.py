"""klab.bench as a function: its result, its errors and what it leaves behind."""

import gc
import os
import signal
from functools import partial

import numpy as np
import pytest

import klab

bench = partial(klab.bench, max_time=0.01)
X = np.arange(1000.0)


def test_the_result_names_its_checks():
    lines = repr(bench(np.sqrt, X, reference=lambda x: x**0.5)).splitlines()
    assert lines[0].startswith("sqrt: ") and " GB/s, ok" in lines[0]
    assert lines[2:] == [
        "  checked: answer, unchanged-inputs, guard-bands",
        "  not checked: changing-inputs, new-inputs, guard-pages",
    ]


def test_without_a_reference_it_is_unchecked():
    result = bench(np.sqrt, X, cache="hot")
    assert (result.status, result.row["cache"], result.row["bytes"]) == ("unchecked", "hot", 16000)
    assert "answer" in result.missing_checks


def test_a_check_that_cannot_fail_is_none():
    result = bench(np.sqrt, X, reference=np.sqrt, atol=100)
    assert result.status == "unchecked" and "zeros would pass" in repr(result)


def test_inputs_need_no_seed():
    generator = np.random.default_rng(1)
    assert "changing-inputs" in bench(np.sin, inputs=lambda: generator.random(100), reference=np.sin).checks


def test_a_fixed_argument_may_be_kept():
    kept = []

    def apply(x, weights):
        kept[:] = kept or [weights.copy()]
        return x * kept[0]

    def inputs(mark, seed):
        x, weights = np.random.default_rng(seed).random((2, 100))
        return x, mark(weights)

    assert "changing-inputs" in bench(apply, inputs=partial(inputs, klab.fixed), reference=np.multiply).checks
    with pytest.raises(klab.WrongResult):
        bench(apply, inputs=partial(inputs, np.asarray), reference=np.multiply)


@pytest.mark.parametrize("call", [0, 1, 9])
@pytest.mark.parametrize("exception", [ZeroDivisionError, klab.Skip, SystemExit])
def test_an_exception_reaches_the_caller(call, exception):
    calls = iter(range(1000))

    def failing(x):
        if next(calls) == call:
            raise exception("planted")
        return x + 1

    with pytest.raises(exception, match="planted"):
        bench(failing, X, reference=lambda x: x + 1)
    assert gc.isenabled()


def test_ctrl_c_ends_it():
    calls = []

    def interrupted(x):
        calls.append(None)
        if len(calls) == 5:
            os.kill(os.getpid(), signal.SIGINT)
        return x + 1

    with pytest.raises(KeyboardInterrupt):
        bench(interrupted, X, max_time=100)
    assert len(calls) == 5
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler and gc.isenabled()


def test_it_leaves_the_global_generator_alone():
    np.random.seed(5)
    bench(np.sqrt, X, reference=np.sqrt)
    assert np.random.random() == np.random.RandomState(5).random()


MISTAKES = {
    "takes a function": lambda: bench(np.sqrt(X)),
    "either the arguments or inputs": lambda: bench(np.sqrt, X, inputs=lambda: X),
    "'cold' or 'hot'": lambda: bench(np.sqrt, X, cache="warm"),
    "positive number of seconds": lambda: bench(np.sqrt, X, max_time=0),
    "rtol must be finite": lambda: bench(np.sqrt, X, rtol=-1),
    "cannot compare arrays of str": lambda: bench(np.sort, np.array(["a"])),
    "byte-swapped": lambda: bench(np.sqrt, X.astype(">f8")),
    "is a MaskedArray": lambda: bench(np.sqrt, np.ma.array(X)),
    "is a list": lambda: bench(sum, klab.out([1, 2])),
    "shares memory with": lambda: bench(np.sqrt, X, klab.out(X)),
    "needs klab.out": lambda: bench(np.copyto, X + 1, X, reference=np.copyto),
    "cast it": lambda: bench(np.sqrt, X, klab.out(np.empty(1000, "float32")), reference=lambda x, y: x**0.5),
    "argument1 changes with the seed": lambda: bench(lambda *x: x[0] * x[1], inputs=lambda seed: (X, seed % 1000)),
    "shape or strides with the seed": lambda: bench(np.sqrt, inputs=lambda seed: X[: 10 + (seed == 1)], max_time=1),
    "change from input to input": lambda: bench(
        np.flatnonzero, inputs=lambda seed: np.random.default_rng(seed).random(999) > 0.5, reference=np.flatnonzero
    ),
    "while klab is at work": lambda: bench(lambda x: bench(np.sqrt, x), X),
}


@pytest.mark.parametrize("reason", MISTAKES)
def test_a_mistake_is_named(reason):
    with pytest.raises(klab.Error, match=reason) as caught:
        MISTAKES[reason]()
    assert not isinstance(caught.value, klab.WrongResult)
