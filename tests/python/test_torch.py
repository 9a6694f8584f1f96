"""The PyTorch peers of the shipped cases, and the script that adds them to a run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ON_GPU, need

import klab

PEERS = Path(__file__).resolve().parents[2] / "bench" / "peers"
BACKEND = "cuda" if ON_GPU else "cpu"
WAVE = "^wave_step$", "-anx=37", "-any=21"
SHARED = "backend cache input_hash status size items bytes tolerance flops device date commit item series".split()


@pytest.fixture(autouse=True)
def setting(monkeypatch):
    need("torch")
    monkeypatch.setenv("KLAB_CEILINGS", "0")


def run(folder, *selection):
    folder.klab("run", "--out=run", "--resume", "--variant=auto", "--max-time=0.01", f"--backend={BACKEND}", *selection)


def add_peers(folder, *words, status=0, **variables):
    build = Path(os.environ["KLAB_COMMAND"]).parent
    command = [sys.executable, PEERS / "torch_peer.py", "--build", build, "--max-time=0.01", *words]
    done = subprocess.run(command, cwd=folder.path, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def assert_sound_peers(folder, count):
    rows = klab.load(folder.path / "run")
    peers = [row for row in rows if row["variant"] == "peer-torch"]
    assert len(peers) == count
    for peer in peers:
        (own,) = (row for row in rows if (row["variant"], row["params"]) == ("auto", peer["params"]))
        assert [peer[column] for column in SHARED] == [own[column] for column in SHARED]
        assert (peer["status"], peer["checked_by"], peer["chosen"][:6]) == ("ok", "reference", "torch=")


def test_it_joins_a_run(folder):
    """A single step is launched, several are a graph, and a long Lorenz-96 run is open together with its short one."""
    run(folder, *WAVE, "-asteps=1,5", "--seed=7")
    run(folder, "^lorenz96_step$", "-ak=37", "-amembers=5", "-asteps=120", "-ascheme=euler", "--seed=7")
    assert f"wave_step nx=37 ny=21 steps=5 {BACKEND} cold\n" in add_peers(folder, "run", "--list")
    assert "auto is" in add_peers(folder, "run", "steps=5 ")
    assert_sound_peers(folder, 1)
    add_peers(folder, "run")
    assert_sound_peers(folder, 3)
    assert json.loads((folder.path / "run" / "run.json").read_text())["complete"]

    run(folder, *WAVE, "-asteps=2", "--seed=7")
    folder.klab("merge", "run", "--out=merged")
    folder.klab("report", "merged")
    assert ">peer-torch<" in (folder.path / "merged" / "plots" / "report.html").read_text()


if not ON_GPU:  # Nothing in these depends on the back end, and each problem takes seconds to compile.

    def test_every_model_is_right(folder):
        """There are more problems than the eight that Dynamo compiles a function for. A ring of 4, shorter than RK4's
        reach, takes the GPU's form."""
        run(folder, "^wave_step$", "-anx=2", "-any=3", "-asteps=1..3", "--cache=hot")
        run(folder, "^lorenz96_step$", "-ak=4,19", "-amembers=3", "-asteps=3", "-ascheme=rk4,smoothed")
        run(folder, "^elastic_step$", "-anx=23", "-any=14", "-asteps=1,4", "-acorner_mask=original,any")
        add_peers(folder, "run")
        assert_sound_peers(folder, 11)

    def test_the_gpus_form_of_the_wave_is_right_and_a_fault_gets_no_time(folder):
        folder.write(
            "planted.py",
            """
            import torch_steps
            from torch_steps import MODELS, Model, WaveProblem, wave

            def faulty(struct, buffer):
                problem, sound = WaveProblem.from_buffer_copy(struct), wave(struct, buffer)
                answer = buffer(3, torch_steps.torch.float64, (problem.ny, problem.nx))

                def run():
                    sound.run()
                    answer[-1, -1] += 1e-12 * (problem.steps == 2)

                return Model(run, sound.steps)

            MODELS["wave_step"] = faulty
            torch_steps.prefers_slices = lambda field: False
            import torch_cases
            """,
        )
        selection = *WAVE, "-asteps=1..3", "--variant=peer-torch", "--max-time=0.01"
        folder.klab("run", "planted.py", *selection, "--out=run", status=1, PYTHONPATH=str(PEERS))
        rows = klab.load(folder.path / "run")
        assert [row["status"] for row in rows] == ["ok", "wrong", "ok"]
        assert "new_current[776]" in rows[1]["reason"] and rows[1]["median_ns"] is None

    def test_what_is_missing_or_does_not_fit_is_named(folder):
        run(folder, *WAVE, "-asteps=1")
        results, manifest = folder.path / "run" / "results.csv", folder.path / "run" / "run.json"
        before = results.read_bytes()
        folder.write("broken/torch.py", "import no_such_module")
        for reason, words, variables in [
            ("cannot import PyTorch", ["run"], {"PYTHONPATH": "broken"}),
            ("C++ compiler", ["run"], {"CXX": "./none", "TORCHINDUCTOR_CACHE_DIR": "cache"}),
            ("switched off", ["run"], {"TORCHDYNAMO_DISABLE": "1"}),
            ("cannot load klab", ["run", "--build=broken"], {}),
            ("fits the selection", ["run", "elastic"], {}),
            ("not a regular expression", ["run", "("], {}),
            ("gone is not a folder that holds a results.csv", ["gone"], {}),
        ]:
            assert reason in add_peers(folder, *words, status=2, **variables)
        described = json.loads(manifest.read_text())
        described["devices"]["cpu"]["name"] = "an abacus"
        manifest.write_text(json.dumps(described))
        assert "measured on an abacus" in add_peers(folder, "run", status=2)
        manifest.write_text("{")
        assert "run.json" in add_peers(folder, "run", status=2)
        assert results.read_bytes() == before
        results.write_bytes(before.replace(b",cpu,", b",cuda,"))
        manifest.write_text(json.dumps(described))
        assert "finds no GPU" in add_peers(folder, "run", status=2, CUDA_VISIBLE_DEVICES="")
        results.write_bytes(before.replace(b",ok,", b",fine,"))
        assert "run/results.csv, line 2" in add_peers(folder, "run", status=2)
