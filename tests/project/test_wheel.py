"""Smackdown installed into clean environments, and used from a folder that is not ours."""

import subprocess
import zipfile

import pytest

from support import ROOT, TINY, python

pytestmark = pytest.mark.wheel


@pytest.fixture
def installed(tmp_path):
    """Installs a requirement, and returns a way to run its `smackdown` command."""
    work = tmp_path / "my work"
    for package in ("agents", "training"):
        (work / package).mkdir(parents=True)
        (work / package / "__init__.py").write_text("")
    (work / "agents/mine.py").write_text("def policy(o, m):\n    return m / m.sum(1)[:, None]\n")

    def smackdown(*words, status=0):
        command = [tmp_path / "venv/bin/smackdown", *words]
        done = subprocess.run(command, cwd=work, input="h\nd\n", capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    def install(requirement):
        python("-m", "venv", "--without-pip", tmp_path / "venv")
        pip = "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "--no-compile"
        python(*pip, "-c", ROOT / "constraints.txt", requirement, timeout=1800)
        assert "0.10344199 (exact)" in smackdown(
            "evaluate", "agents.mine:policy", "--rules", "trap"
        )
        assert "Drew" in smackdown("evaluate", "ppo-trap-4p", "--plots", "pictures")
        assert "between 0.08802" in smackdown("solve", "--rules", "trap")
        assert "Final score" in smackdown("play", "--against", "ppo-trap", "--seed", "0")
        return smackdown

    return install


def test_the_wheel_without_the_train_extra(installed, tmp_path):
    python("-m", "build", "--outdir", tmp_path, ROOT, timeout=600)
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    packages = {name.split("/")[0] for name in names if ".dist-info" not in name}
    assert packages == {"smackdown_env", "smackdown_agents", "smackdown_training"}
    assert all(f"{package}/py.typed" in names for package in packages)
    assert "pip install" in installed(wheel)("train", status=1)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))


def test_a_git_url_with_the_train_extra(installed):
    smackdown = installed(f"smackdown[train] @ git+{ROOT.as_uri()}")
    smackdown("train", *TINY, "opponents=[self, agents.mine:policy]", "--out", "run")
    assert "(exact)" in smackdown("evaluate", "run")
