"""A Python file as a module of the klab command."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import need

import klab

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "python"
BRIEFLY = "--max-time", "0.01"
HEAD = """
import numpy as np
import klab

@klab.case(n=1000)
def twice(n):
    return np.random.standard_normal(n)

twice.reference(lambda x: x + x)
"""


def rows_by_variant(run):
    return {row["variant"]: row for row in klab.load(run)}


def test_the_example_has_the_columns_and_plots_of_any_run(folder):
    shutil.copy(EXAMPLES / "smooth.py", folder.path)
    report = ["--report"] if shutil.which("gnuplot") else []
    folder.klab("run", "smooth.py", "-a", "n=1000,2000,4000", "--out", "run", *report, *BRIEFLY)
    rows = klab.load(folder.path / "run")
    assert len(rows) == 12 and len(klab.load(folder.path / "run", ceilings=True)) > 12
    for row in rows:
        assert (row["status"], row["missing_checks"], row["items"]) == ("ok", "", row["n"])
        assert row["limit_pct"] > 0 and row["bytes"] == 4 * (2 * row["n"] - row["width"] + 1)
    assert not report or list((folder.path / "run").rglob("*smooth*.svg"))
    assert "numpy" in json.loads((folder.path / "run" / "run.json").read_text())["build"]["python"]
    assert not list(folder.path.rglob("__pycache__"))
    table = need("pandas").DataFrame(rows)
    assert table.pivot_table("median_ns", ["n", "width"], "variant").shape == (6, 2)


def test_a_failure_costs_one_point(folder):
    folder.write(
        "cases.py",
        HEAD
        + """
import ctypes, os, time

def helper(x):
    return x[len(x)]

def past_the_end(x):
    ctypes.c_double.from_address(x.ctypes.data + 8192).value
    return 2 * x

def declines(x):
    raise klab.Skip("not today")

twice.variant(lambda x: helper(x), name="raises")
twice.variant(lambda x: ctypes.string_at(0), name="segfaults")
twice.variant(lambda x: time.sleep(1000), name="hangs")
twice.variant(lambda x: os._exit(3), name="exits")
twice.variant(lambda x: 3 * x, name="wrong")
twice.variant(lambda x: np.empty(2**50), name="too_large")
twice.variant(past_the_end)
twice.variant(declines)
twice.variant(lambda x: print("chatter") or 2 * x, name="peer_right")
""",
    )
    printed = folder.klab("run", "cases.py", "--out", "run", "--timeout", "8", *BRIEFLY, status=1)
    assert "in helper\n    return x[len(x)]" in printed and "_instance.py" not in printed.split("Fatal")[0]
    rows = rows_by_variant(folder.path / "run")
    for variant, status, reason in [
        ("raises", "crashed", "IndexError at cases.py:14: index 1000 is out of bounds"),
        ("segfaults", "crashed", "signal 11"),
        ("hangs", "crashed", "time-out"),
        ("exits", "crashed", "status 3"),
        ("wrong", "wrong", "result[0] is"),
        ("too_large", "skipped", "MemoryError"),
        ("past_the_end", "wrong", "past the end of x"),
        ("declines", "skipped", "not today"),
        ("peer-right", "ok", ""),
    ]:
        assert (rows[variant]["status"], reason in rows[variant]["reason"]) == (status, True), rows[variant]


def test_axes_reach_the_function_as_they_were_given(folder):
    folder.write(
        "cases.py",
        """
        import numpy as np
        import klab

        @klab.case("m,n=(2,3),(4,5)", dtype=[np.float32, np.int16], flag=[False, True], alpha="0.5..1:0.5",
                   mode="fast", size=7, pair=[(1, 2)])
        def kinds(**axes):
            print("GOT", *(repr(axes[name]) for name in ("m", "n", "dtype", "flag", "alpha", "mode", "pair")))
            return np.random.randint(1, 99, (axes["m"], axes["n"])).astype(axes["dtype"])

        kinds.work(flops=lambda m, n: m * n, items=lambda m: m, bytes=lambda: 64)
        kinds.reference(np.negative)
        kinds.variant(np.negative)
        """,
    )
    assert len([line for line in folder.klab("list", "cases.py", "--points").split() if "/cpu/" in line]) == 16
    chosen = "-a", "m,n=(4,5)", "-a", "dtype=int16", "-a", "flag=true", "-a", "alpha=1"
    printed = folder.klab("run", "cases.py", *chosen, "--out", "run", *BRIEFLY)
    assert "GOT 4 5 <class 'numpy.int16'> True 1.0 'fast' (1, 2)" in printed
    (row,) = klab.load(folder.path / "run")
    assert (row["dtype"], row["pair"], row["axis_size"]) == ("int16", "1x2", 7)
    assert (row["flops"], row["items"], row["bytes"]) == (20, 4, 64)


def test_knobs_are_swept_and_tuned(folder):
    folder.write(
        "cases.py",
        HEAD
        + """
@twice.variant(piece="1,10,1000", spoil=[False, True])
def pieces(x, piece, spoil):
    assert type(piece) is int and type(spoil) is bool
    return np.concatenate([(2 + spoil) * x[at : at + piece] for at in range(0, len(x), piece)])
""",
    )
    folder.klab("run", "cases.py", "--knob", "piece=1,500", "--out", "run", *BRIEFLY)
    assert [(row["chosen"], row.get("piece")) for row in klab.load(folder.path / "run")] == [
        ("piece=1", None),
        ("", 500),
    ]
    printed = folder.klab("tune", "cases.py", "--out", "tuned", "--budget", "20", status=1)
    assert "piece=1000" in printed and "spoil=1" in printed and "wrong" in printed


def test_setup_is_untimed_and_cannot_do_the_work(folder):
    folder.write(
        "cases.py",
        HEAD
        + """
@twice.variant(setup=True)
def planned(x):
    y = np.empty_like(x)
    return lambda: np.add(x, x, out=y)

@twice.variant(setup=True)
def early(x):
    y = x + x
    return lambda: y

twice.variant(lambda x: 2.001 * x, name="loose", rtol=1e-3)
""",
    )
    folder.klab("run", "cases.py", "--out", "run", *BRIEFLY, status=1)
    rows = rows_by_variant(folder.path / "run")
    assert [rows[name]["status"] for name in ("planned", "early", "loose")] == ["ok", "wrong", "ok"]
    assert rows["loose"]["tolerances"].endswith(":0.001")


def test_the_seed_decides_the_input(folder):
    folder.write("cases.py", HEAD + "twice.variant(lambda x: 2 * x, name='v')")
    hashes = []
    for index, flags in enumerate([[], ["--in-process"], ["--seed", "5"]]):
        folder.klab("run", "cases.py", "--out", index, "--benchmark_dry_run", *flags)
        hashes.append(klab.load(folder.path / str(index))[0]["input_hash"])
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_run_is_not_resumed_with_a_changed_module(folder):
    folder.write("kernels.py", "def double(x): return 2 * x")
    folder.write("cases.py", HEAD + "import kernels\ntwice.variant(kernels.double)")
    command = "run", "cases.py", "--out", "run", "--benchmark_dry_run"
    folder.klab(*command)
    folder.klab(*command, "--resume", "-a", "n=10")
    folder.write("kernels.py", "def double(x): return x + x")
    assert "resum" in folder.klab(*command, "--resume", "-a", "n=20", status=2)


def test_a_file_as_people_save_it(folder):
    text = (HEAD + "twice.variant(lambda x: 2 * x, name='größe')\n").replace("\n", "\r\n")
    (folder.path / "my dir").mkdir()
    (folder.path / "my dir" / "naïve cases.py").write_text(text, encoding="utf-8-sig", newline="")
    assert "1 ok" in folder.klab("check", "my dir/naïve cases.py", LC_ALL="C")


def test_the_users_code_keeps_its_locale(folder):
    folder.write("factor.txt", "2 \N{MULTIPLICATION SIGN}")
    folder.write("cases.py", HEAD + "twice.variant(lambda x: int(open('factor.txt').read()[0]) * x, name='v')")
    assert "1 ok" in folder.klab("check", "cases.py", LC_ALL="C.UTF-8")


MISTAKES = {
    "SyntaxError": "def (",
    "No module named 'absent'": "import absent",
    "has no cases": "import klab",
    "has no variants": HEAD,
    "has no name": HEAD + "twice.variant(lambda x: x)",
    "has a reference already": HEAD + "twice.reference(abs)",
    "neither an option": HEAD + "twice.variant(lambda x: x, name='v', warps=[1])",
    "must be integers": HEAD + "twice.variant(lambda x, k: x, name='v', k=[0.5])",
    "only by default": HEAD + "twice.variant(lambda x, k: x, name='v', k=[1, 0])",
    "no such parameter": HEAD + "klab.case(m=1)(lambda n: n)",
    "the values of n": HEAD + "klab.case(n='1..x')(lambda n: n)",
    "no precision 'half'": HEAD + "twice.work(precision='half')",
    "two cases are named": HEAD + "twice.variant(abs)" + HEAD + "twice.variant(abs)",
    "making its first input: ZeroDivisionError at cases.py:7": HEAD.replace("(n)\n\n", "(n // 0)\n\n")
    + "twice.variant(abs)",
    "__main__": HEAD + "klab.bench(abs, np.ones(3))",
    "Timeout": "import time; time.sleep(1000)",
}


@pytest.mark.parametrize("reason", MISTAKES)
def test_a_mistake_stops_the_command(folder, reason):
    folder.write("cases.py", MISTAKES[reason])
    assert reason in folder.klab("check", "cases.py", "--timeout", 1 if reason == "Timeout" else 300, status=2)


def test_a_missing_interpreter_and_a_second_file_are_named(folder):
    folder.write("a.py", HEAD)
    folder.write("b.py", HEAD)
    assert "KLAB_PYTHON" in folder.klab("list", "a.py", status=2, KLAB_PYTHON="no-such-python")
    assert "files that it imports" in folder.klab("list", "a.py", "b.py", status=2)


def test_a_case_that_needs_a_gpu_is_left_out(folder):
    need("torch")
    folder.write("cases.py", HEAD + "twice.variant(lambda x: 2 * x, name='v')\n")
    with open(folder.path / "cases.py", "a") as file:
        file.write("import torch\n@klab.case\ndef on_gpu(): return torch.ones(3, device='cuda')\non_gpu.variant(abs)")
    assert "for want of a GPU: on_gpu" in folder.klab("check", "cases.py", CUDA_VISIBLE_DEVICES="")


def test_the_package_runs_the_command(folder):
    folder.write("cases.py", HEAD + "twice.variant(lambda x: 2 * x, name='v')")
    environment = {name: value for name, value in os.environ.items() if name != "KLAB_PYTHON"}
    command = [sys.executable, "-m", "klab", "check", "cases.py"]
    done = subprocess.run(command, cwd=folder.path, env=environment, capture_output=True, text=True, check=True)
    assert "1 ok" in done.stdout


def test_load_reads_what_a_spreadsheet_saved(folder):
    text = (
        "Case;Variant;Backend;Params;Block;Knobs;Cache;Status;Median_ns\r\n7;v;cpu;n=4 s=a%20b;;k=2;cold;ok;1234,5\r\n"
    )
    (folder.path / "saved.csv").write_text(text, encoding="utf-16", newline="")
    (row,) = klab.load(folder.path / "saved.csv")
    assert (row["case"], row["median_ns"], row["n"], row["s"], row["k"]) == ("7", 1234.5, 4, "a b", 2)
    with pytest.raises(klab.Error, match="results.csv"):
        klab.load(folder.path)


def test_load_reads_the_runs_of_the_first_release():
    runs = list((Path(__file__).parents[1] / "golden" / "format-1").rglob("results.csv"))
    assert runs and all(klab.load(run, ceilings=True) for run in runs)
