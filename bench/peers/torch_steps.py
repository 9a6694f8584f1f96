"""The wave, Lorenz-96 and elasticity steps for torch.compile.

Inductor fuses operations that share an index, and stores a value that is read at another. So these shift only their
inputs, never a result, and treat walls with `where`: a step is then one kernel for each shape that it writes.
Its C++ is slow at masked and wrapped loads, so on the CPU the wave and Lorenz-96 slice a padded field instead.
"""

import ctypes
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

Run = Callable[[], None]
Buffer = Callable[[int, torch.dtype, tuple[int, int]], Tensor]  # One of the case's buffers, by its place.


class Model(NamedTuple):
    run: Run  # All steps, from the case's inputs to its outputs.
    steps: int


def compiled(step: Callable[..., None], vectorise: bool = True) -> Callable[..., None]:
    """Specialised for its sizes. With `fullgraph`, a graph break or the recompile limit is an error, and not eager.
    `vectorise` matters only on the CPU, where a vector of masked loads is slower than a plain loop."""

    def never_eager(*fields: Tensor) -> None:
        if not torch.compiler.is_compiling():
            raise RuntimeError("torch.compile is switched off, by TORCHDYNAMO_DISABLE or TORCH_COMPILE_DISABLE")
        step(*fields)

    return torch.compile(never_eager, fullgraph=True, dynamic=False, options={} if vectorise else {"cpp.simdlen": 1})


def prefers_slices(field: Tensor) -> bool:
    return field.is_cpu


def ping_pong(step: Callable[..., None], steps: int, start: Sequence[Tensor], end: Sequence[Tensor]) -> Model:
    """Calls step(*old, *new), with spare fields in turn so that the last step writes `end`."""
    spare = [torch.empty_like(field) for field in end] if steps > 1 else end

    def run() -> None:
        old = start
        for left in range(steps, 0, -1):
            new = end if left % 2 else spare
            step(*old, *new)
            old = new

    return Model(run, steps)


def window(field: Tensor, like: Tensor, down: int, right: int) -> Tensor:
    """field[j + down, i + right] for each [j, i] of `like`, and zero outside the field."""
    more_rows, more_columns = like.shape[0] - field.shape[0], like.shape[1] - field.shape[1]
    return torch.nn.functional.pad(field, (-right, right + more_columns, -down, down + more_rows))


def at_wall(field: Tensor, axis: int) -> Tensor:
    index = torch.arange(field.shape[axis], device=field.device).unsqueeze(1 - axis)
    return (index == 0) | (index == field.shape[axis] - 1)


def members(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


# ---- wave_step ----


class WaveProblem(ctypes.Structure):
    _fields_ = members(ctypes.c_size_t, "size nx ny steps") + members(ctypes.c_double, "c dx dy dt")


def wave(struct: bytes, buffer: Buffer) -> Model:
    problem = WaveProblem.from_buffer_copy(struct)
    steps, shape = problem.steps, (problem.ny, problem.nx)
    c, dx, dy = problem.c or 1.0, problem.dx or 1.0, problem.dy or 1.0
    reach = c * problem.dt
    x, y = (reach / dx) ** 2, (reach / dy) ** 2

    def neighbours(u: Tensor, axis: int) -> Tensor:
        if prefers_slices(u):
            wide = torch.nn.functional.pad(u[None], (axis, axis, 1 - axis, 1 - axis), mode="reflect")[0]
            return wide.narrow(axis, 0, shape[axis]) + wide.narrow(axis, 2, shape[axis])
        both = window(u, u, axis - 1, -axis) + window(u, u, 1 - axis, axis)
        return torch.where(at_wall(u, axis), 2 * both, both)  # The one outside mirrors the one inside.

    @compiled
    def step(previous: Tensor, u: Tensor, new: Tensor) -> None:
        new.copy_((2 - 2 * (x + y)) * u - previous + x * neighbours(u, 1) + y * neighbours(u, 0))

    start = buffer(0, torch.float64, shape), buffer(1, torch.float64, shape)
    ring = [buffer(3, torch.float64, shape)]  # What the last step writes, then the one before it, and so on round.
    if steps > 1:
        ring += [buffer(2, torch.float64, shape), torch.empty_like(ring[0])]

    def run() -> None:
        previous, current = start
        for left in reversed(range(steps)):
            step(previous, current, ring[left % 3])
            previous, current = current, ring[left % 3]

    return Model(run, steps)


# ---- lorenz96_step ----


class LorenzProblem(ctypes.Structure):
    _fields_ = [
        *members(ctypes.c_size_t, "size k members steps"),
        *members(ctypes.c_double, "forcing dt"),
        ("scheme", ctypes.c_int),
    ]


Rolled = dict[int, Tensor]  # Under s, the values at i + s. Each stage loses two on the left and one on the right.


def lorenz96(struct: bytes, buffer: Buffer) -> Model:
    problem = LorenzProblem.from_buffer_copy(struct)
    forcing, dt, shape = problem.forcing, problem.dt, (problem.members, problem.k)

    def tendency(x: Rolled) -> Rolled:
        return {s: (x[s + 1] - x[s - 2]) * x[s - 1] - x[s] + forcing for s in x if s - 2 in x and s + 1 in x}

    def advance(x: Rolled, time: float, f: Rolled) -> Rolled:
        return {s: x[s] + time * f[s] for s in f}

    def rk4(x: Rolled) -> Tensor:
        f1 = tendency(x)
        f2 = tendency(advance(x, dt / 2, f1))
        f3 = tendency(advance(x, dt / 2, f2))
        f4 = tendency(advance(x, dt, f3))
        return advance(x, dt / 6, {0: f1[0] + 2 * (f2[0] + f3[0]) + f4[0]})[0]

    def euler(x: Rolled) -> Tensor:
        return advance(x, dt, tendency(x))[0]

    def smoothed(x: Rolled) -> Tensor:
        return (x[0] + euler(advance(x, dt, tendency(x)))) / 2

    scheme, stages = [(rk4, 4), (euler, 1), (smoothed, 2)][problem.scheme]

    def rolled(x: Tensor) -> Rolled:
        k, left, right = shape[1], 2 * stages, stages
        if prefers_slices(x) and k >= left:
            wide = torch.cat([x[:, -left:], x, x[:, :right]], 1)
            return {s: wide.narrow(1, left + s, k) for s in range(-left, right + 1)}
        return {s: x.roll(-s, 1) for s in range(-left, right + 1)}

    @compiled
    def step(x: Tensor, new: Tensor) -> None:
        new.copy_(scheme(rolled(x)))

    return ping_pong(step, problem.steps, [buffer(0, torch.float64, shape)], [buffer(1, torch.float64, shape)])


# ---- elastic_step ----


class ElasticProblem(ctypes.Structure):
    _fields_ = [
        *members(ctypes.c_size_t, "size nx ny steps"),
        *members(ctypes.c_double, "dx dy dt rho0 dampx dampy"),
        ("corner_mask", ctypes.c_int),
    ]


def elastic(struct: bytes, buffer: Buffer) -> Model:
    problem = ElasticProblem.from_buffer_copy(struct)
    nx, ny, dt, rho0, any_pore = problem.nx, problem.ny, problem.dt, problem.rho0, problem.corner_mask == 0
    spacing, damping = (problem.dy, problem.dx), (problem.dampy, problem.dampx)
    mask, k, g = (buffer(i, kind, (ny, nx)) for i, kind in enumerate([torch.int8, torch.float32, torch.float32]))

    def force(u: Tensor, w: Tensor, axis: int) -> Tensor:
        """On the faces of u, the displacement along `axis`; w is that across it. A face lies before its cell."""
        per_along, per_across = 1 / spacing[axis], 1 / spacing[1 - axis]

        def at(field: Tensor, along: int, across: int) -> Tensor:
            return window(field, u, across, along) if axis else window(field, u, along, across)

        def normal(cell: int) -> Tensor:
            strain = (at(u, cell + 1, 0) - at(u, cell, 0)) * per_along
            divergence = strain + (at(w, cell, 1) - at(w, cell, 0)) * per_across
            stress = at(k, cell, 0) * divergence + 2 * at(g, cell, 0) * (strain - divergence * (1 / 3))
            return torch.where(at(mask, cell, 0) != 0, stress, 0)

        def shear(side: int) -> Tensor:
            cells = [(0, side), (-1, side), (0, side - 1), (-1, side - 1)]
            solid = at(mask, *cells[0]) != 0
            for cell in cells[1:] if any_pore else []:
                solid = solid & (at(mask, *cell) != 0)
            g0, g1, g2, g3 = (at(g, *cell).double() for cell in cells)
            modulus = torch.where(solid, (0.25 * (g0 + g1 + g2 + g3)).float(), 0)  # The model rounds it.
            slide: Tensor = (at(u, 0, side) - at(u, 0, side - 1)) * per_across
            slide = slide + (at(w, 0, side) - at(w, -1, side)) * per_along
            return modulus * slide

        total: Tensor = (normal(0) - normal(-1)) * per_along + (shear(1) - shear(0)) * per_across
        return total

    def move(u: Tensor, w: Tensor, v: Tensor, new_u: Tensor, new_v: Tensor, axis: int) -> None:
        fixed = at_wall(u, 0) | at_wall(u, 1)
        moved = (1 - dt * damping[axis]) * v + dt / rho0 * force(u, w, axis)
        new_v.copy_(torch.where(fixed, v, moved))
        new_u.copy_(torch.where(fixed, u, u + dt * moved))

    def step(*fields: Tensor) -> None:
        ux, uy, vx, vy, new_ux, new_uy, new_vx, new_vy = fields
        move(ux, uy, vx, new_ux, new_vx, 1)
        move(uy, ux, vy, new_uy, new_vy, 0)

    motion = [buffer(3 + i, torch.float64, shape) for i, shape in enumerate(4 * [(ny, nx + 1), (ny + 1, nx)])]
    return ping_pong(compiled(step, vectorise=False), problem.steps, motion[:4], motion[4:])


# By case. Each takes the case's problem struct, and its buffers.
MODELS: dict[str, Callable[[bytes, Buffer], Model]] = {
    "wave_step": wave,
    "lorenz96_step": lorenz96,
    "elastic_step": elastic,
}
