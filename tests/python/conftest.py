import importlib
import os
import subprocess
import textwrap

import numpy as np
import pytest

ON_GPU = os.environ.get("KLAB_TEST_BACKEND") == "cuda"
IS_REQUIRED = os.environ.get("KLAB_REQUIRE_GPU" if ON_GPU else "KLAB_REQUIRE_TORCH") == "1"
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def need(name):
    return importlib.import_module(name) if IS_REQUIRED else pytest.importorskip(name)


class Library:
    """An array library on the back end under test. `xp` has the functions that all of them name alike."""

    def __init__(self, name):
        self.name, self.module = name, need(name)
        self.xp = self.module.numpy if name == "jax" else self.module

    def array(self, values):
        if self.name == "torch":
            return self.module.tensor(values, device="cuda" if ON_GPU else "cpu")
        if self.name == "jax":
            return self.module.device_put(values, self.module.devices("gpu" if ON_GPU else "cpu")[0])
        return self.xp.array(values)

    def cast(self, array, dtype):
        dtype = getattr(self.xp, dtype)
        return array.to(dtype) if self.name == "torch" else array.astype(dtype)

    def inputs(self, *shapes, dtype="float32"):
        def make(seed):
            generator = np.random.default_rng(seed)
            return tuple(self.cast(self.array(generator.standard_normal(s, "float32")), dtype) for s in shapes)

        return make


@pytest.fixture(params=["torch", "cupy", "jax"] if ON_GPU else ["numpy", "torch", "jax"])
def library(request):
    return Library(request.param)


@pytest.fixture(params=["torch", "cupy"] if ON_GPU else ["numpy", "torch"])
def mutable(request):
    return Library(request.param)


@pytest.fixture
def torch_library():
    return Library("torch")


class Folder:
    """An empty folder in which the command runs."""

    def __init__(self, path):
        self.path = path

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def klab(self, *words, status=0, **variables):
        command = [os.environ["KLAB_COMMAND"], *map(str, words)]
        done = subprocess.run(command, cwd=self.path, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
