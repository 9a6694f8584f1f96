"""What klab needs of each array library. It imports none of them: it serves those that the user has imported."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

from . import _native
from ._errors import Error
from ._memory import Layout, Memory, Place, copy_now, row_major_strides
from ._native import Backend

Array = Any
Call = Callable[[], Any]
Context = Any  # For a `with`.


class Framework:
    name: str  # Of its module.
    backends = Backend.CUDA | Backend.CPU
    uses_openmp = False  # And so shares the harness's threads.
    has_own_arrays = False  # Its arrays cannot lie on klab's memory, and it computes on streams or threads of its own.

    @property
    def library(self) -> Any:
        return sys.modules[self.name]

    def owns(self, value: object) -> bool:
        """A subclass does not count, since it could compute its values when they are read."""
        raise NotImplementedError

    def locate(self, array: Array) -> Place:
        raise NotImplementedError

    def array_on(self, memory: Memory, layout: Layout) -> Array:
        raise NotImplementedError

    def resolved(self, array: Array) -> Array:
        """An equal array whose memory holds its values."""
        return array

    def row_major(self, array: Array) -> Array:
        raise NotImplementedError

    def assign(self, array: Array, values: Array) -> None:
        array[...] = values

    def is_writable(self, array: Array) -> bool:
        return not self.has_own_arrays

    def reset(self, array: Array) -> None:
        """Drops what a call has attached to an argument."""

    def empty(self, count: int, gpu: int | None) -> Array:
        """So many bytes from its allocator."""
        return self.library.empty(count, "uint8")

    def wait(self, values: object) -> None:
        """Until the host can read the arrays among `values`."""

    def seed(self, seed: int) -> None:
        """Seeds its global generator."""
        self.library.random.seed(seed)

    def forget(self) -> None:
        """Drops the code that it compiled for an earlier problem."""

    def release(self) -> None:
        """Gives its unused memory back to the device."""

    def style_of(self, dtype: str) -> object:
        """For the layout of an array that it did not make."""
        return self.library.dtype(dtype)

    def active_gpu(self) -> int | None:
        """Its current GPU, if it holds memory there."""
        return None

    def on_gpu(self, gpu: int) -> Context:
        return nullcontext()

    def on_stream(self, stream: int, gpu: int) -> Callable[[], Context] | None:
        """None if it does not work on a stream that it is given."""
        return None

    def as_graph(self, call: Call) -> Call:
        raise Error("graph=True needs PyTorch's tensors; with setup=True, a variant can capture a graph itself")


def _strided_layout(array: Array) -> Layout:
    """Of NumPy or CuPy, whose strides count bytes."""
    if not array.dtype.isnative or any(stride % array.itemsize for stride in array.strides):
        raise Error(f"an array of {array.dtype} is byte-swapped or a field of a record; pass a plain copy of it")
    return Layout(
        array.dtype.name, array.shape, tuple(stride // array.itemsize for stride in array.strides), array.dtype
    )


def _byte_strides(layout: Layout) -> tuple[int, ...]:
    return tuple(stride * layout.style.itemsize for stride in layout.strides)


class NumPy(Framework):
    name = "numpy"
    backends = Backend.CPU

    def owns(self, value: object) -> bool:
        return type(value) in (self.library.ndarray, self.library.memmap)

    def locate(self, array: Array) -> Place:
        return Place(_strided_layout(array), array.ctypes.data, None)

    def is_writable(self, array: Array) -> bool:
        """A mapped file is never poisoned."""
        return array.flags.writeable and type(array) is self.library.ndarray and not hasattr(array.base, "filename")

    def array_on(self, memory: Memory, layout: Layout) -> Array:
        return self.library.ndarray(layout.shape, layout.style, memory.on_host(), layout.offset, _byte_strides(layout))

    def row_major(self, array: Array) -> Array:
        return self.library.asarray(array, order="C")


class CuPy(Framework):
    name = "cupy"
    backends = Backend.CUDA

    def owns(self, value: object) -> bool:
        return type(value) is self.library.ndarray

    def locate(self, array: Array) -> Place:
        return Place(_strided_layout(array), array.data.ptr, array.device.id)

    def array_on(self, memory: Memory, layout: Layout) -> Array:
        cuda = self.library.cuda
        pointer = cuda.MemoryPointer(
            cuda.UnownedMemory(memory.address, memory.bytes, memory, memory.gpu), layout.offset
        )
        return self.library.ndarray(layout.shape, layout.style, pointer, _byte_strides(layout))

    def row_major(self, array: Array) -> Array:
        return self.library.asarray(array, order="C")

    def wait(self, values: object) -> None:
        self.library.cuda.runtime.deviceSynchronize()

    def release(self) -> None:
        if _native.has_gpu():
            self.library.get_default_memory_pool().free_all_blocks()

    def active_gpu(self) -> int | None:
        is_active = _native.has_gpu() and self.library.get_default_memory_pool().used_bytes()
        return self.library.cuda.runtime.getDevice() if is_active else None

    def on_gpu(self, gpu: int) -> Context:
        return self.library.cuda.Device(gpu)

    def on_stream(self, stream: int, gpu: int) -> Callable[[], Context] | None:
        with warnings.catch_warnings():  # What replaces it is new in CuPy 14.
            warnings.simplefilter("ignore", DeprecationWarning)
            external = self.library.cuda.ExternalStream(stream, gpu)
        return lambda: external


class PyTorch(Framework):
    name = "torch"
    uses_openmp = True

    def owns(self, value: object) -> bool:
        return type(value) in (self.library.Tensor, self.library.nn.Parameter)

    def locate(self, array: Array) -> Place:
        if array.layout is not self.library.strided or array.device.type not in ("cpu", "cuda"):
            raise Error(
                f"klab takes dense tensors on the CPU or a CUDA device, and this is {array.layout} on {array.device}"
            )
        dtype = str(array.dtype).removeprefix("torch.")
        layout = Layout(dtype, tuple(array.shape), array.stride(), (array.dtype, array.requires_grad))
        return Place(layout, array.data_ptr(), array.device.index if array.is_cuda else None)

    def array_on(self, memory: Memory, layout: Layout) -> Array:
        torch, (dtype, requires_grad) = self.library, layout.style
        if memory.bytes == 0:
            flat = self.empty(0, memory.gpu).to(dtype)
        else:
            flat = torch.from_dlpack(memory.as_capsule()).view(dtype)
        return flat.as_strided(layout.shape, layout.strides).detach().requires_grad_(requires_grad)

    def resolved(self, array: Array) -> Array:
        return array.resolve_conj().resolve_neg()

    def row_major(self, array: Array) -> Array:
        return self.resolved(array.detach()).contiguous()

    def assign(self, array: Array, values: Array) -> None:
        array.detach().copy_(values)

    def reset(self, array: Array) -> None:
        if array.requires_grad:
            array.grad = None
            self.library.clear_autocast_cache()

    def empty(self, count: int, gpu: int | None) -> Array:
        return self.library.empty(count, dtype=self.library.uint8, device="cpu" if gpu is None else f"cuda:{gpu}")

    def wait(self, values: object) -> None:
        if self.library.cuda.is_initialized():
            self.library.cuda.synchronize()

    def seed(self, seed: int) -> None:
        self.library.manual_seed(seed)

    def forget(self) -> None:
        """After a second size, torch.compile would make code for any size, and after the eighth it would give up."""
        if "torch._dynamo" in sys.modules:
            self.library.compiler.reset()

    def release(self) -> None:
        self.library.cuda.empty_cache()

    def style_of(self, dtype: str) -> object:
        return getattr(self.library, dtype), False

    def active_gpu(self) -> int | None:
        cuda = self.library.cuda
        return cuda.current_device() if cuda.is_initialized() and cuda.memory_allocated() else None

    def on_gpu(self, gpu: int) -> Context:
        return self.library.cuda.device(gpu) if self.library.cuda.is_available() else nullcontext()

    def on_stream(self, stream: int, gpu: int) -> Callable[[], Context] | None:
        cuda = self.library.cuda
        if not cuda.is_available():
            return None
        external = cuda.ExternalStream(stream, device=gpu)
        return lambda: cuda.stream(external)

    def as_graph(self, call: Call) -> Call:
        graph = self.library.cuda.CUDAGraph()
        with self.library.cuda.graph(graph, stream=self.library.cuda.current_stream()):
            result = call()

        def replay() -> Any:
            graph.replay()
            return result

        return replay


class Jax(Framework):
    name = "jax"
    has_own_arrays = True

    def owns(self, value: object) -> bool:
        """A random key is passed on as it is."""
        jax = self.library
        return isinstance(value, jax.Array) and not jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key)

    def locate(self, array: Array) -> Place:
        device, *others = array.devices()
        if others or device.platform not in ("cpu", "gpu"):
            raise Error(f"klab takes arrays on one CPU or GPU, and this is on {array.devices()}")
        layout = Layout(str(array.dtype), array.shape, row_major_strides(array.shape), (array.dtype, device))
        gpu = device.local_hardware_id if device.platform == "gpu" else None
        return Place(layout, array.block_until_ready().unsafe_buffer_pointer() if array.size else 0, gpu)

    def array_on(self, memory: Memory, layout: Layout) -> Array:
        """A new array, which nothing has read yet, can still be written."""
        dtype, device = layout.style
        array = self.library.numpy.zeros(layout.shape, dtype, device=device).copy()
        copy_now(memory.gpu, self.locate(array).start, memory.address, memory.bytes)
        return array

    def row_major(self, array: Array) -> Array:
        return array

    def wait(self, values: object) -> None:
        self.library.block_until_ready(values)

    def seed(self, seed: int) -> None:
        """It has no global generator."""


NUMPY, JAX = NumPy(), Jax()
FRAMEWORKS = {framework.name: framework for framework in (NUMPY, PyTorch(), CuPy(), JAX)}


def imported() -> Iterator[Framework]:
    return (framework for framework in FRAMEWORKS.values() if framework.name in sys.modules)


def framework_of(value: object) -> Framework | None:
    return next((framework for framework in imported() if framework.owns(value)), None)
