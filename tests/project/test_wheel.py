"""Smackdown installed into clean environments, and used from a folder that is not ours."""

import itertools
import re
import subprocess
import tomllib
import urllib.request
import zipfile

import pytest

from support import ROOT, TINY, python, wait_for

pytestmark = pytest.mark.wheel
USES_THE_OTHER_EXTRAS = """
import distributed, pyspiel, uvicorn, smackdown_env.openspiel
from smackdown_training.web.app import make_app
pyspiel.random_sim_test(pyspiel.load_game("python_smackdown"), 1, False, False)
print(callable(uvicorn.Config(make_app([])).app))
"""


@pytest.fixture
def installed(tmp_path):
    """Installs a requirement, and returns a way to run its `smackdown` command."""
    work = tmp_path / "my work"
    for package in ("agents", "training"):
        (work / package).mkdir(parents=True)
        (work / package / "__init__.py").write_text("")
    (work / "agents/mine.py").write_text("def policy(o, m):\n    return m / m.sum(1)[:, None]\n")

    def smackdown(*words, status=0, program="smackdown"):
        command = [tmp_path / "venv/bin" / program, *words]
        done = subprocess.run(command, cwd=work, input="h\nd\n", capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    def install(requirement, *pins, everything=False):
        python("-m", "venv", "--without-pip", tmp_path / "venv")
        pip = "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "--no-compile"
        python(*pip, *(pins or ["-c", ROOT / "constraints.txt"]), requirement, timeout=1800)
        if not everything:
            return smackdown
        assert "0.10344199 (exact)" in smackdown(
            "evaluate", "agents.mine:policy", "--rules", "trap"
        )
        assert "Drew" in smackdown("evaluate", "ppo-trap-4p", "--plots", "pictures", "--no-exact")
        assert "between 0.08802" in smackdown("solve", "--rules", "trap")
        assert "Final score" in smackdown("play", "--against", "ppo-trap", "--seed", "0")
        return smackdown

    return install


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    python("-m", "build", "--outdir", folder, ROOT, timeout=600)
    return next(folder.glob("*.whl"))


def trains_and_grades(smackdown):
    smackdown("train", "algorithm=mmd", "rules=trap", "steps=1e6", "reports=1", "--out", "mmd")
    assert "(exact)" in smackdown("evaluate", "mmd")


def test_the_wheel_with_no_extras(installed, wheel, tmp_path):
    names = zipfile.ZipFile(wheel).namelist()
    packages = {name.split("/")[0] for name in names if ".dist-info" not in name}
    assert packages == {"smackdown_env", "smackdown_agents", "smackdown_training"}
    assert all(f"{package}/py.typed" in names for package in packages)
    assert any(name.endswith("licenses/LICENSE") for name in names)
    smackdown = installed(wheel, everything=True)
    trains_and_grades(smackdown)
    assert all("pip install" in smackdown(verb, status=1) for verb in ("train", "web"))
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))


def test_the_oldest_dependencies_that_we_admit(installed, wheel):
    """All but torch, whose older builds on the index bring gigabytes of CUDA."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = [*project["dependencies"], *itertools.chain(*project["optional-dependencies"].values())]
    oldest = [re.sub(r">=([\d.]+).*", r"==\1.*", it) for it in needs if not it.startswith("torch")]
    smackdown = installed(
        wheel, "torch==2.13.0", *(it.replace("1.1.1.*", "1.1.1") for it in oldest)
    )
    trains_and_grades(smackdown)
    smackdown("train", *TINY, "--out", "ppo")
    assert "vs_eager" in smackdown("--inspect", "--logdir", "ppo", program="tensorboard")
    assert "True" in smackdown("-c", USES_THE_OTHER_EXTRAS, program="python")
    code = "import numpy, threadpoolctl; print(threadpoolctl.threadpool_info())"
    assert "blas" in smackdown("-c", code, program="python")


def test_the_web_extra_alone(installed, wheel, tmp_path):
    installed(f"{wheel}[web]")
    command = [tmp_path / "venv/bin/smackdown", "web", "--port=0", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            (address,) = re.findall(r"http://127.0.0.1\S+", server.stdout.readline())
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"drawTable" in direct.open(f"{address}play.js").read()
            assert b"mmd-bluff" in direct.open(f"{address}api/offer").read()
        finally:
            server.kill()


def test_the_openspiel_extra_alone(installed, wheel):
    example = ROOT / "examples/openspiel_ismcts.py"
    assert "the search wins" in installed(f"{wheel}[openspiel]")(example, "4", program="python")


def test_the_dask_extra_alone_and_a_scheduler_that_lacks_smackdown(installed, wheel, tmp_path):
    smackdown, address, started = installed(f"{wheel}[dask]"), tmp_path / "address", []
    python("-m", "venv", "--without-pip", tmp_path / "bare")
    pip = "-m", "pip", "--python", tmp_path / "bare/bin/python", "install"
    python(*pip, "-c", ROOT / "constraints.txt", "dask[distributed]", timeout=900)
    plan = (
        "settings: {rules: trap, max_rounds: 1, steps: 2e4, reports: 1}\nvariants: {mmd: , nfsp: }"
    )
    (tmp_path / "my work/plan.yaml").write_text(f"{plan}\nseeds: [0]")
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    try:
        for home, *words in (("bare", "scheduler", "--port=0"), ("venv", "worker", "--no-nanny")):
            command = [tmp_path / home / "bin/dask", *words, f"--scheduler-file={address}", *local]
            started.append(subprocess.Popen(command, cwd=tmp_path))
        found = wait_for(
            lambda: address.exists() and re.findall(r"tcp://[\d.:]+", address.read_text())
        )
        assert smackdown("sweep", "plan.yaml", "--scheduler", found[0]).count("finished") == 2
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_git_url_with_the_train_extra(installed):
    smackdown = installed(f"smackdown[train] @ git+{ROOT.as_uri()}")
    smackdown("train", *TINY, "opponents=[self, agents.mine:policy]", "--out", "run")
    assert "(exact)" in smackdown("evaluate", "run")
