"""Python variants for a case that is written in C."""

import json

import pytest
from conftest import ON_GPU

import klab

BRIEFLY = "--max-time", "0.01"
SCALE = """
#include <klab/klab.h>

typedef struct problem { short rows; size_t n; float factor; int sign; } problem;

static klab_status describe(const void *data, klab_work *work) {
    const problem *p = data;
    klab_buffer *x = klab_declare(work, "x", KLAB_IN, KLAB_F32, p->rows * p->n);
    x->rank = 2, x->shape[0] = p->rows, x->shape[1] = p->n;
    klab_declare(work, "spare", KLAB_SCRATCH, KLAB_I16, 3);
    klab_declare(work, "y", KLAB_OUT, KLAB_F32, p->rows * p->n);
    return klab_ok();
}

static klab_status compute(const klab_call *call) {
    const problem *p = call->problem;
    for (size_t i = 0; i < p->rows * p->n; i++)
        ((float *)call->buffers[2])[i] = (p->sign ? -FACTOR : FACTOR) * p->factor * ((float *)call->buffers[0])[i];
    return klab_ok();
}

static const klab_variant loop = {.name = "baseline", .backend = KLAB_CPU, .run = compute};
static const klab_case scale = {
    .name = "scale",
    .problem_size = sizeof(problem),
    .axes = KLAB_AXES(KLAB_INT_AXIS(problem, rows, .values = "4"), KLAB_INT_AXIS(problem, n, .values = "100"),
                      KLAB_REAL_AXIS(problem, factor, .values = "0.5"),
                      KLAB_CHOICE_AXIS(problem, sign, .choices = "plus,minus", .values = "minus")),
    .describe = describe,
    .reference = compute,
    .variants = KLAB_VARIANTS(&loop),
};
KLAB_MODULE(&scale);
"""
EXTENSION = """
import {library} as library
import klab

scale = klab.extend("scale", "scale.c", arrays=library, flags=["-DFACTOR=4"])

@scale.variant
def written(x, spare, y, *, rows, n, factor, sign):
    assert (x.shape, spare.shape, y.shape, sign) == ((rows, n), (3,), (rows * n,), "minus")
    y[...] = -4 * factor * x.reshape(-1)

scale.variant(lambda x, *_: -2 * x.reshape(-1), name="peer_returned")
scale.variant(lambda x, *_: 2 * x.reshape(-1), name="wrong")
"""


def test_they_share_a_run_with_the_compiled_variants(folder, mutable):
    folder.write("cases/scale.c", SCALE)
    folder.write("cases/more.py", EXTENSION.format(library=mutable.name))
    backends = "cuda,cpu" if ON_GPU else "cpu"
    folder.klab("run", "cases/more.py", "--backend", backends, "--out", "run", *BRIEFLY, status=1)
    rows = {row["variant"]: row for row in klab.load(folder.path / "run") if row["backend"] == backends[:4].strip(",")}
    assert [rows[name]["status"] for name in ("written", "peer-returned", "wrong")] == ["ok", "ok", "wrong"]
    assert len({row["input_hash"] for row in klab.load(folder.path / "run")}) == 1
    assert any(row["variant"] == "baseline" for row in klab.load(folder.path / "run"))
    assert rows["written"]["missing_checks"] == "" and rows["written"]["chosen"].startswith(f"{mutable.name}=")
    assert "-DFACTOR=4" in json.loads((folder.path / "run" / "run.json").read_text())["build"]["c_flags"]


def test_they_join_a_stored_run_of_the_same_build(folder):
    folder.write("scale.c", SCALE)
    folder.write("more.py", EXTENSION.format(library="numpy"))
    folder.klab("run", "scale.c", "--out", "run", *BRIEFLY, "--", "-DFACTOR=4")
    resume = "run", "more.py", "--out", "run", "--resume", "--variant", "written", *BRIEFLY
    folder.klab(*resume)
    assert [row["variant"] for row in klab.load(folder.path / "run")] == ["baseline", "written"]
    folder.write("more.py", EXTENSION.format(library="numpy") + "# Changed.")
    assert "another build of more.py" in folder.klab(*resume, status=2)


MISTAKES = {
    "case to extend": 'klab.extend("scales", "scale.c", arrays=np, flags=["-DFACTOR=4"]).variant(abs)',
    "finds no source file": 'klab.extend("scale", "gone.c", arrays=np).variant(abs)',
    "FACTOR": 'klab.extend("scale", "scale.c", arrays=np).variant(abs)',
    "takes the module": 'klab.extend("scale", "scale.c", arrays="numpy")',
    "of one module": 'klab.extend("scale", "scale.c", arrays=np); klab.extend("wave_step", arrays=np)',
}


@pytest.mark.parametrize("reason", MISTAKES)
def test_a_mistake_is_named(folder, reason):
    folder.write("scale.c", SCALE)
    folder.write("more.py", f"import klab, numpy as np\n{MISTAKES[reason]}")
    assert reason in folder.klab("list", "more.py", status=2)
