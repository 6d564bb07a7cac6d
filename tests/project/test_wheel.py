"""Smackdown installed into clean environments, and used from a folder that is not ours."""

import importlib.metadata
import itertools
import os
import re
import shutil
import subprocess
import sys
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
def installed(tmp_path, request):
    """Installs a requirement, and returns a way to run its `smackdown` command. On another Python
    it gets the newest dependencies, and not those that we pin."""
    other = getattr(request, "param", None)
    usual_pins = [] if other else ["-c", ROOT / "constraints.txt"]
    work = tmp_path / "my work"
    for package in ("agents", "training"):
        (work / package).mkdir(parents=True)
        (work / package / "__init__.py").write_text("")
    (work / "agents/mine.py").write_text("def policy(o, m):\n    return m / m.sum(1)[:, None]\n")

    # Pip compiles nothing, so Python must keep what it compiles, or each start is slow.
    keeping = {key: it for key, it in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}

    def smackdown(*words, status=0, program="smackdown"):
        command = [tmp_path / "venv/bin" / program, *words]
        done = subprocess.run(
            command, cwd=work, env=keeping, input="h\nd\n", capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    venv = [other or sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"]
    subprocess.run(venv, check=True)

    def install(requirement, *pins):
        pip = "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "--no-compile"
        python(*pip, *(pins or usual_pins), requirement, timeout=1800)
        return smackdown

    return install


def lend_torch(tmp_path):
    """Ours, by links, since it is by far the slowest to install. Pip still adds what it needs."""
    (theirs,) = tmp_path.glob("venv/lib/*/site-packages")
    torch = importlib.metadata.distribution("torch")
    for name in {it.parts[0] for it in torch.files} - {".."}:
        (theirs / name).symlink_to(torch.locate_file(name))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    python("-m", "build", "--outdir", folder, ROOT, timeout=600)
    return next(folder.glob("*.whl"))


def trains_and_grades(smackdown):
    smackdown("train", "algorithm=mmd", "rules=trap", "steps=1e6", "reports=1", "--out", "mmd")
    assert "(exact)" in smackdown("evaluate", "mmd")


USES_JAX = """
import jax, sys, smackdown_agents, smackdown_env.jax
env, key = smackdown_env.jax.make("tiny"), jax.random.key(0)
solo = env.against(smackdown_agents.load("never"))
state = solo.reset(key)[1]
assert solo.step(key, state, 0)[2] == 1
world = jax.jit(env.resample)(env.from_state(env.to_state(state)), 0, key)
assert not env.to_state(world).is_terminal
print(sys.version, jax.__version__)
"""
SAVES_AN_ADAPTER = """
import peft, transformers
base = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
peft.get_peft_model(base, peft.LoraConfig(fan_in_fan_out=True)).save_pretrained("lora")
"""


def grades_a_language_model(smackdown):
    smallest = "--deck", "K-A_suits2_hand1_A", "--wager", "1", "--max-rounds", "1", "--deals", "99"
    assert "(exact)" in smackdown("evaluate", "hf:distilbert/distilgpt2", *smallest)
    smackdown("-c", SAVES_AN_ADAPTER, program="python")
    assert "an adapter on distilbert/distilgpt2" in smackdown("evaluate", "hf:lora", *smallest)


def test_the_extra_hf_alone(installed, wheel, tmp_path):
    lend_torch(tmp_path)
    grades_a_language_model(installed(f"{wheel}[hf]"))


def test_a_git_url_with_the_oldest_dependencies_that_we_admit(installed, tmp_path):
    """All but torch, whose older builds on the index bring gigabytes of CUDA."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = [*project["dependencies"], *itertools.chain(*project["optional-dependencies"].values())]
    oldest = [re.sub(r">=([\d.]+).*", r"==\1.*", it) for it in needs if not it.startswith("torch")]
    pins = "torch==2.13.0", *(it.replace("1.1.1.*", "1.1.1") for it in oldest)
    lend_torch(tmp_path)
    smackdown = installed(f"smackdown[train] @ git+{ROOT.as_uri()}", *pins, "pytest", "hypothesis")
    in_jax = ROOT / "tests/env/jax/test_deal.py", "-k", "32_bits or even", "-p", "no:cacheprovider"
    assert "4 passed" in smackdown(*in_jax, program="pytest")
    smackdown("-c", USES_JAX, program="python")
    grades_a_language_model(smackdown)
    trains_and_grades(smackdown)
    smackdown("train", *TINY, "opponents=[self, agents.mine:policy]", "--out", "ppo")
    smackdown("train", *TINY, "network=gated", "rules=tiny", "--out", "graph")
    assert "vs_eager" in smackdown("--inspect", "--logdir", "ppo", program="tensorboard")
    assert "True" in smackdown("-c", USES_THE_OTHER_EXTRAS, program="python")
    code = "import numpy, threadpoolctl; print(threadpoolctl.threadpool_info())"
    assert "blas" in smackdown("-c", code, program="python")


def serves_the_page(tmp_path):
    command = [tmp_path / "venv/bin/smackdown", "web", "--port=0", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            (address,) = re.findall(r"http://127.0.0.1\S+", server.stdout.readline())
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"drawTable" in direct.open(f"{address}play.js").read()
            assert b"mmd-bluff" in direct.open(f"{address}api/table?game=bluff").read()
        finally:
            server.kill()


def sweeps_through_a_scheduler_that_lacks_smackdown(smackdown, tmp_path):
    address, started = tmp_path / "address", []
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


def save_a_graph(path):
    import torch

    from smackdown_agents import save
    from smackdown_training import module_policy

    module = torch.nn.Sequential(torch.nn.Linear(28, 3), torch.nn.GELU())
    save(module_policy("tiny", module), path, "tiny")


@pytest.mark.parametrize("installed", [shutil.which("python3.14")], indirect=True)
def test_the_wheel_alone_and_then_each_extra_that_needs_no_torch(installed, wheel, tmp_path):
    names = zipfile.ZipFile(wheel).namelist()
    packages = {name.split("/")[0] for name in names if ".dist-info" not in name}
    assert packages == {"smackdown_env", "smackdown_agents", "smackdown_training"}
    assert all(f"{package}/py.typed" in names for package in packages)
    assert any(name.endswith("licenses/LICENSE") for name in names)

    smackdown = installed(wheel)
    trains_and_grades(smackdown)
    assert "0.10344199 (exact)" in smackdown("evaluate", "agents.mine:policy", "--rules", "trap")
    assert "Drew" in smackdown("evaluate", "ppo-trap-4p", "--plots", "pictures", "--no-exact")
    save_a_graph(tmp_path / "my work/graph")
    assert "(exact)" in smackdown("evaluate", "graph", "--deals", "99")
    assert "Final score" in smackdown("play", "--against", "ppo-trap", "--seed", "0")
    assert all("pip install" in smackdown(verb, status=1) for verb in ("train", "web"))

    assert '".[hf]"' in smackdown("evaluate", "hf:any", "--rules", "tiny", status=1)
    assert '".[jax]"' in smackdown("-c", "import smackdown_env.jax", status=1, program="python")

    installed(f"{wheel}[jax]")
    installed("optax")
    example = ROOT / "examples/jax_self_play.py"
    assert "exploitability at tiny" in smackdown(example, "--updates=9", program="python")
    print(smackdown("-c", USES_JAX, program="python"))
    installed(f"{wheel}[web]")
    serves_the_page(tmp_path)
    installed(f"{wheel}[openspiel]")
    example = ROOT / "examples/openspiel_ismcts.py"
    assert "the search wins" in smackdown(example, "4", program="python")
    installed(f"{wheel}[dask]")
    sweeps_through_a_scheduler_that_lacks_smackdown(smackdown, tmp_path)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))
