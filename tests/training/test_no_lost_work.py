import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from smackdown_agents.specs import PRETRAINED
from support import FIXTURES, TINY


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


@pytest.mark.parametrize("name", ["sweep.yaml", "summary.csv", "curves.png"])
def test_a_sweep_overwrites_no_file_of_the_users(refused, name):
    Path("mine.yaml").write_text("settings: {steps: 64, tables: 8, max_rounds: 1}\nseeds: [0]")
    Path(name).write_text("mine")
    assert "would be overwritten" in refused("sweep", "mine.yaml", "--out", ".")
    assert Path(name).read_text() == "mine"


@pytest.mark.slow
def test_pictures_replace_only_our_own(cli):
    Path("strategy.png").write_text("mine")
    for _ in range(2):
        cli("evaluate", "eager", "--max-rounds", 1, "--deals", 99, "--plots", ".")
    assert Path("strategy.png").read_text() == "mine"
    assert sorted(it.name for it in Path().iterdir()) == ["strategy-2.png", "strategy.png"]


@pytest.mark.slow
def test_a_closed_pipe_loses_no_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = ["tournament", "eager", "never", "--deals", "99", "--out", tmp_path]
    done = subprocess.run(
        [sys.executable, "-m", "smackdown_training", *words], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert len(list(tmp_path.glob("tournament.*"))) == 3
    assert b"Error" not in done.stderr


@pytest.mark.slow
def test_an_opponent_that_was_replaced_gets_a_note(cli):
    shutil.copy(PRETRAINED["ppo-trap"], "rival")
    cli("train", *TINY, "opponents=rival", "--out", "run")
    shutil.copy(PRETRAINED["ppo-classic"], "rival")
    assert "the opponent rival has changed" in cli("train", "--resume", "run").err


@pytest.mark.slow
def test_a_full_disk_at_the_start_leaves_a_folder_that_can_be_used(cli, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space" in cli("train", *TINY, "--out", "run", status=1).err
    assert "Exploitability" in cli("train", *TINY, "--out", "run").out
