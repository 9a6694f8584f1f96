"""Two versions of a Python project, neither of which may be taken for the other."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

CASES = """
import numpy as np
import klab

@klab.case(n=1000)
def twice(n):
    return np.random.standard_normal(n)

twice.reference(lambda x: x + x)

@twice.variant
def auto(x):
    from project import kernels  # As late as can be.
    return kernels.double(x)

import project
"""
SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
BRIEFLY = "--max-time", "0.02", "--rounds", "2", "--budget", "1"


def write_project(folder, root, factor, within="src"):
    folder.write(f"{root}/pyproject.toml", "")
    folder.write(f"{root}/bench/cases.py", CASES)
    folder.write(f"{root}/{within}/project/__init__.py", "")
    folder.write(f"{root}/{within}/project/kernels.py", f"def double(x): return {factor} * x")


def verdicts(folder):
    with open(folder.path / "verdict" / "comparison.csv", newline="") as file:
        return [row["verdict"] for row in csv.DictReader(file)]


def test_each_side_has_its_own_modules(folder):
    write_project(folder, "right", 2)
    write_project(folder, "wrong", 3)
    installed = str(folder.path / "right" / "src")
    command = "ab", "right/bench/cases.py", "wrong/bench/cases.py", "--out", "verdict", *BRIEFLY
    folder.klab(*command, status=1, PYTHONPATH=installed)
    assert verdicts(folder) == ["failed"]
    folder.klab("ab", command[2], command[1], *command[3:], "--overwrite", status=3, PYTHONPATH=installed)
    assert verdicts(folder) == ["fixed"]


def test_a_package_that_both_sides_would_share_is_refused(folder):
    write_project(folder, "old", 2, within="python")
    write_project(folder, "new", 2, within="python")
    installed = str(folder.path / "new" / "python")
    printed = folder.klab("ab", "old/bench/cases.py", "new/bench/cases.py", status=2, PYTHONPATH=installed)
    assert "and not its own" in printed and "old/python/project" in printed


def test_a_git_ref_against_the_working_tree(folder, monkeypatch):
    write_project(folder, "repository", 2)
    repository = folder.path / "repository"
    for words in ["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", "x"]:
        subprocess.run(["git", *words], cwd=repository, check=True, capture_output=True)
    write_project(folder, "repository", 3)
    monkeypatch.setenv("KLAB_EXE", "bench/cases.py")
    monkeypatch.setenv("KLAB_AGAINST_DIR", str(folder.path / "copies"))
    shutil.copytree(SCRIPTS, folder.path / "scripts")  # Beside klab's source they would build a klab of their own.
    (folder.path / "scripts" / "klab").symlink_to(os.environ["KLAB_COMMAND"])
    command = [folder.path / "scripts" / "klab-against", "HEAD", "--out", folder.path / "verdict", *BRIEFLY]
    done = subprocess.run(command, cwd=repository, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    assert verdicts(folder) == ["failed"]
