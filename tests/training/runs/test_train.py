import csv
import errno
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from PIL import Image
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load
from smackdown_agents.kinds import PRETRAINED
from smackdown_env.solver import exploitability
from smackdown_env.storage import read_arrays
from smackdown_training.runs.folder import create_run
from smackdown_training.runs.trainee import Trainee
from smackdown_training.settings.reading import load_settings
from support import FIXTURES, ROOT, TINY, wait_for

MIXED = [
    *TINY[1:],  # each test sets its own steps
    "opponents=[self, past, random]",
    "pool_every=1024",
    "pool_size=2",
    "replay_size=3000",
]


def outcome(folder):
    """A run's weights and metrics, less its timings."""
    arrays, about = read_arrays(Path(folder) / "policy.safetensors", "policy")
    with (Path(folder) / "metrics.csv").open() as file:
        metrics = [row | {"seconds": 0} for row in csv.DictReader(file)]
    events = EventAccumulator(str(Path(folder) / "tensorboard")).Reload().Scalars("vs_eager")
    assert [event.step for event in events] == [row["steps"] for row in about["curve"]]
    return {name: array.tolist() for name, array in arrays.items()}, metrics


def test_training_learns_and_writes_a_whole_run_folder(cli):
    out = cli("train", "rules=trap", "--seed", 1, "steps=1e6", "tables=1024", "reports=3").out
    (folder,) = Path("runs").iterdir()
    assert f"smackdown evaluate {folder}" in out
    results = json.loads((folder / "results.json").read_text())
    random = next(it for it in results["results"] if it["against"] == ["random"])
    assert random["exact"]["lower"] > 0.04
    metrics = outcome(folder)[1]
    assert float(metrics[-1]["exploitability"]) < float(metrics[0]["exploitability"]) / 3
    record = json.loads((folder / "run.json").read_text())
    assert record["command"].startswith("smackdown train rules=trap")
    assert record["versions"]["numpy"] == metadata.version("numpy")
    settings = load_settings(folder / "config.yaml")
    assert (settings.seed, settings.penalty) == (1, 1)
    from_model = exploitability(settings.game, load(f"sb3:{folder}/model.zip"))
    assert from_model.upper == pytest.approx(results["exploitability"]["upper"], abs=1e-6)
    assert all(
        Image.open(folder / name).width > 600 for name in ("learning_curve.png", "strategy.png")
    )


@pytest.mark.parametrize(
    "chosen",
    [
        "algorithm=ppo",
        "algorithm=a2c wager=2",
        "algorithm=dqn",
        "algorithm=mmd magnet_every=3",
        "algorithm=nfsp reservoir_size=500 wager=2",
        "algorithm=psro oracle_steps=1500 match_deals=500",
        pytest.param("algorithm=own_learner:Tabular steps=2e4", marks=pytest.mark.slow),
        pytest.param("algorithm=mmd network=own_network:Residual", marks=pytest.mark.slow),
        pytest.param("algorithm=ppo network=own_network:Residual", marks=pytest.mark.slow),
    ],
)
def test_a_stopped_run_resumes_to_exactly_where_an_unbroken_one_ends(cli, monkeypatch, chosen):
    monkeypatch.syspath_prepend(ROOT / "examples")
    steps = [] if "steps=2e4" in chosen else ["steps=8192"]
    words = ["train", *MIXED, *chosen.split(), *steps, "pictures=false"]
    algorithm = chosen.removeprefix("algorithm=")
    cli(*words, "--out", "unbroken")
    update = Trainee.update

    def interrupted(learner):
        before = learner.progress
        update(learner)
        if before < 0.4 <= learner.progress:
            signal.raise_signal(signal.SIGINT if algorithm == "ppo" else signal.SIGTERM)

    monkeypatch.setattr(Trainee, "update", interrupted)
    stopped = cli(*words, "--out", "мой прогон: 1", status=130 if algorithm == "ppo" else 143)
    assert "--resume 'мой прогон: 1'" in stopped.err
    cli(*shlex.split(stopped.err.rpartition("To carry on: smackdown")[2]))
    assert outcome("мой прогон: 1") == outcome("unbroken")


@pytest.mark.slow
def test_a_killed_run_resumes(cli):
    words = [*TINY[1:], "algorithm=mmd", "steps=1e6", "exact=no", "checkpoint_every=2e4"]
    words += ["pictures=no"]
    with subprocess.Popen(
        [sys.executable, ROOT / "training/train.py", *words, "--out", "killed"]
    ) as child:
        try:
            wait_for(Path("killed/checkpoint.safetensors").exists)
        finally:
            child.kill()
    assert not Path("killed/results.json").exists()
    cli("train", "--resume", "killed")
    cli("train", *words, "--out", "unbroken")
    assert outcome("killed") == outcome("unbroken")
    cli("train", *words, "--out", "other", "--seed", 1, "rules=classic")
    assert outcome("other")[0] != outcome("unbroken")[0]


def test_a_full_disk_leaves_the_last_checkpoint_whole(cli, old_run, monkeypatch):
    before, fsync = (old_run / "checkpoint.safetensors").read_bytes(), os.fsync

    def fills_up(descriptor):
        if b"smackdown-checkpoint" in max(old_run.glob(".*.partial")).read_bytes():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fills_up)
        err = cli("train", "--resume", old_run, status=1).err
    assert "error: old/checkpoint.safetensors: No space left on device" in err
    assert (old_run / "checkpoint.safetensors").read_bytes() == before
    assert not list(old_run.glob(".*.partial"))
    assert "Exploitability" in cli("train", "--resume", old_run).out


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("config.yaml", b"max_rounds: 2", b"max_rounds: 1", "differ in max_rounds"),
        ("config.yaml", b"tables: 128", b"tables: 64", "has shape"),
        ("run.json", b'"format_version": 1', b'"format_version": 2', "upgrade"),
        ("run.json", b"{", b"", "damaged"),
        ("checkpoint.safetensors", b"\0\0\0\0\0\0\0\1", b"\0\0\0\0\0\0\0\2", "damaged"),
    ],
)
def test_a_changed_run_is_not_resumed(cli, old_run, name, old, new, message):
    (old_run / name).write_bytes((old_run / name).read_bytes().replace(old, new))
    assert message in cli("train", "--resume", old_run, status=1).err


def test_earlier_runs_are_never_harmed(cli, refused, old_run):
    before = {path: path.read_bytes() for path in old_run.rglob("*.*")}
    assert "not empty" in refused("train", "--out", old_run)
    assert "no other arguments" in refused("train", "--resume", old_run, "steps=5")
    with FileLock(old_run / ".lock"):
        assert "another process" in cli("train", "--resume", old_run, status=1).err
    assert before == {path: path.read_bytes() for path in before}
    assert len({create_run(load_settings(None), None, "").folder for _ in range(5)}) == 5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["trap"], "write key=value"),
        (["opponents=eagre"], "did you mean 'eager'"),
        (["--config", "missing.yaml"], "missing.yaml: No such file"),
        (["--resume", "."], "not a run folder"),
        (["--out", "/dev/null/run"], "Not a directory"),
        (["--seed", "1", "seed=2"], "given twice"),
        (["device=abacus"], "cannot use the device 'abacus'"),
        (["algorithm=mmd", "network=math:hypot"], "network math:hypot(27, 3)"),
        (["algorithm=mmd", "network=torch.nn:Bilinear"], "raised TypeError"),
    ],
)
def test_a_bad_start_leaves_nothing_behind(refused, words, message):
    assert message in refused("train", *words)
    assert not list(Path().iterdir())


def test_without_the_extra_train_says_what_to_install(refused, monkeypatch):
    def missing(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", missing)
    assert 'pip install ".[train]"' in refused("train")
    assert 'pip install ".[web]"' in refused("web")


@pytest.mark.slow
def test_trainings_last_figure_is_the_final_one(cli):
    done = cli("train", *TINY[:-1], "--out", "run")
    final = json.loads(Path("run/results.json").read_text())["exploitability"]["upper"]
    with Path("run/metrics.csv").open() as file:
        assert float(list(csv.DictReader(file))[-1]["exploitability"]) == final
    assert "exploitability" not in done.err.splitlines()[0]  # the bar keeps no earlier figure
    assert "-0.0000 ±" not in done.out


def test_torch_running_out_of_memory(cli, monkeypatch):
    monkeypatch.setattr(MaskablePPO, "train", lambda _: torch.empty(1 << 60, dtype=torch.uint8))
    assert "error: out of memory" in cli("train", *TINY, status=1).err


def test_a_finished_run_with_no_checkpoint_is_not_started_again(cli, old_run):
    (old_run / "checkpoint.safetensors").unlink()
    before = (old_run / "policy.safetensors").read_bytes()
    assert "overwrite" in cli("train", "--resume", old_run, status=1).err
    assert (old_run / "policy.safetensors").read_bytes() == before


@pytest.mark.slow
def test_a_missing_policy_file_is_written_again(cli):
    (run, _) = sorted(Path(shutil.copytree(FIXTURES / "sweep-v1", "old")).glob("*-seed0"))
    (run / "policy.safetensors").unlink()
    assert "Exploitability" in cli("train", "--resume", run).out


@pytest.mark.slow
def test_only_the_length_and_the_reporting_may_change_on_resuming(cli):
    shutil.copy(PRETRAINED["ppo-trap"], "rival")
    cli("train", *TINY, "opponents=rival", "pictures=false", "--out", "run")
    config = Path("run/config.yaml")
    began = config.read_text()
    for old, new in [("seed: 0", "seed: 1"), ("rate: 0.015", "rate: 0.1"), ("rival", "eager")]:
        config.write_text(began.replace(old, new))
        assert "began with" in cli("train", "--resume", "run", status=1).err
    config.write_text(
        began.replace("steps: 4096", "steps: 8192").replace("reports: 2", "reports: 1")
    )
    assert "8,192 steps" in cli("train", "--resume", "run").out
    shutil.copy(PRETRAINED["ppo-classic"], "rival")
    assert "the opponent rival has changed" in cli("train", "--resume", "run", status=1).err


@pytest.mark.parametrize(
    "line",
    [
        "algorithm: theirs:It",
        "network: theirs:it",
        "opponents: [self, theirs:it]",
        "opponents: {'adapted:sb3:old/model.zip': 1}",
    ],
)
def test_a_strangers_run_folder_runs_no_code(refused, old_run, line):
    Path("theirs.py").write_text("raise SystemExit('imported')")
    (old_run / "config.yaml").write_text(line)
    assert "--trust-code" in refused("train", "--resume", old_run)


@pytest.mark.slow
def test_a_full_disk_at_the_start_leaves_a_folder_that_can_be_used(cli, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space" in cli("train", *TINY, "--out", "run", status=1).err
    assert "Exploitability" in cli("train", *TINY, "--out", "run").out


def test_a_run_goes_on_while_a_spreadsheet_holds_its_metrics(cli, monkeypatch):
    replace, refusals = os.replace, [PermissionError(13, "in use")] * 2

    def as_on_windows(source, target):
        if Path(target).name == "metrics.csv" and refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    small = "algorithm=mmd", "rules=tiny", "steps=3e4", "reports=3", "eval_deals=100"
    cli("train", *small, "pictures=false", "--out", "run")
    assert not refusals and len(Path("run/metrics.csv").read_text().splitlines()) == 5


def test_a_newcomer_can_read_what_a_run_at_classic_prints(cli):
    small = "algorithm=mmd", "steps=2000", "reports=1", "eval_deals=200", "pictures=false"
    out = cli("train", *small, "exact=false").out
    assert "eager declares as soon as it may" in out and "void if the best hands tie" in out
    assert "perfect play declares at once" in out and "  smackdown train rules=trap" in out
    out = cli("train", *small, "rules=tiny").out
    assert "This is the agent's figure" in out and "declares at once" not in out


def test_an_error_names_an_option_as_its_reader_would_give_it(cli, refused):
    with pytest.raises(sd.SmackdownError, match=r"^against=\.\.\. is no part of"):
        st.evaluate("test:1", "eager", against="random")
    for name in ("deals", "exploit_steps"):
        with pytest.raises(sd.SmackdownError, match=f"^{name} must be"):
            st.evaluate("tiny", "eager", **{name: 0})
    assert "error: --against is no" in refused(
        "evaluate", "eager", "--rules=test:1", "--against=random"
    )
