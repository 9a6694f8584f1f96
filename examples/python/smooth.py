"""A moving average in NumPy. It needs no GPU: klab run smooth.py"""

from typing import Any

import numpy as np

import klab

Array = np.ndarray[Any, Any]


@klab.case(n="2^12..2^20:4", width=[8, 64])
def smooth(n: int, width: int, seed: int) -> tuple[Array, int]:
    """The mean of each run of `width` values."""
    return np.random.default_rng(seed).standard_normal(n, dtype=np.float32), width


@smooth.reference
def exact(x: Array, width: int) -> Array:
    return np.convolve(x.astype(np.float64), np.ones(width) / width, "valid").astype(x.dtype)


@smooth.variant
def baseline(x: Array, width: int) -> Array:
    """A convolution."""
    return np.convolve(x, np.full(width, 1 / width, x.dtype), "valid")


@smooth.variant
def running_sum(x: Array, width: int) -> Array:
    """Differences of a prefix sum, which must be in double precision."""
    sums = np.concatenate([[0], np.cumsum(x, dtype=np.float64)])
    return np.asarray((sums[width:] - sums[:-width]) / width, x.dtype)
