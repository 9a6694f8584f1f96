#!/usr/bin/env python3
"""Times the kernels of timers.py with nvbench: timed_nvbench.py LIBRARY OUT.json CASE=N..."""

import ctypes
import importlib
import sys
from collections.abc import Callable
from typing import Any


def benchmark_of(launch_kernel: Callable[[ctypes.c_size_t, ctypes.c_void_p], int]) -> Callable[[Any], None]:
    def benchmark(state: Any) -> None:
        n = ctypes.c_size_t(state.get_int64("n"))

        def call(launch: Any) -> None:
            error = launch_kernel(n, ctypes.c_void_p(launch.get_stream().addressof()))
            if error:
                raise RuntimeError(f"the launch failed with CUDA's error {error}")

        state.exec(call, batched=False)

    return benchmark


def main() -> None:
    bench = importlib.import_module("cuda.bench")
    library = ctypes.CDLL(sys.argv[1])
    sizes: dict[str, list[int]] = {}
    for point in sys.argv[3:]:
        case, n = point.split("=")
        sizes.setdefault(case, []).append(int(n))
    if error := library.allocate(ctypes.c_size_t(max(n for values in sizes.values() for n in values))):
        sys.exit(f"cannot allocate the buffers: CUDA's error {error}")
    for case, values in sizes.items():
        bench.register(benchmark_of(library["launch_" + case])).set_name(case).add_int64_axis("n", values)
    bench.run_all_benchmarks([sys.argv[0], "--devices", "0", "--timeout", "1", "--json", sys.argv[2]])


if __name__ == "__main__":
    main()
