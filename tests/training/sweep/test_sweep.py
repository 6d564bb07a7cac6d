import csv
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import distributed
import numpy as np
import psutil
import pytest
import yaml
from matplotlib.figure import Figure
from PIL import Image

from smackdown_agents.kinds import PRETRAINED
from smackdown_env import Rules
from smackdown_env.solver import information_states
from smackdown_training.commands.sweep import _as_begun
from smackdown_training.learners.sb3.settings import SB3Settings
from smackdown_training.reports.figures import make_logarithmic
from smackdown_training.settings.algorithms import BUILT_IN
from smackdown_training.settings.reading import load_settings
from smackdown_training.sweep.baselines import Baselines
from smackdown_training.sweep.curves import mean_by_report
from smackdown_training.sweep.defaults import EARLIER
from smackdown_training.sweep.folder import SweepFolder
from smackdown_training.sweep.plan import read_sweep
from smackdown_training.sweep.summary import Group, curves_csv, mean_and_margin, trials_csv
from smackdown_training.sweep.tables import as_latex, as_markdown, headline
from support import ROOT, TINY, wait_for

SETTINGS = "settings:\n" + "".join(
    f"  {setting.replace('=', ': ')}\n" for setting in TINY if "batch" not in setting
)
SETTINGS += "  algorithm: mmd\n"


def summary():
    with Path("sweeps/plan/summary.csv").open() as file:
        return list(csv.DictReader(file))


def test_intervals_use_students_t():
    assert mean_and_margin([1, 2, 3]) == pytest.approx((2, 4.302653 / 3**0.5))


@pytest.mark.slow
def test_a_local_sweep_outlives_a_failed_trial_and_does_no_work_twice(cli):
    Path("plan.yaml").write_text(f"{SETTINGS}grid:\n  opponents: [late:policy, self]\nseeds: [0]")
    first = cli("sweep", "plan.yaml", status=1)
    assert "opponents=late:policy, seed 0 failed: cannot load the agent" in first.err
    assert [row["opponents"] for row in summary()] == ["self"]
    (done,) = Path("sweeps/plan").glob("*/policy.safetensors")
    written = done.stat().st_mtime_ns

    Path("late.py").write_text("from smackdown_env.policies.policy import EAGER as policy")
    assert "1 done, 1 to run" in cli("sweep", "plan.yaml").out
    assert "2 done, 0 to run" in cli("sweep", "plan.yaml").out
    assert done.stat().st_mtime_ns == written
    assert [row["seeds"] for row in summary()] == ["1", "1"]
    assert Image.open("sweeps/plan/curves.png").width > 600


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler, and two worker processes that each see only a folder of their own."""
    workers = {}
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    with distributed.LocalCluster(
        n_workers=0, protocol="tcp", scheduler_kwargs={"dashboard": False}, **options
    ) as scheduler:
        try:
            for _ in range(2):
                home = tmp_path_factory.mktemp("worker")
                command = [
                    sys.executable,
                    "-m",
                    "distributed.cli.dask_worker",
                    scheduler.scheduler_address,
                ]
                command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
                command += ["--dashboard-address=127.0.0.1:0"]
                workers[home] = subprocess.Popen(
                    command, cwd=home, env=os.environ | {"TMPDIR": str(home)}
                )
            scheduler.wait_for_workers(2, timeout=60)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()


@pytest.mark.slow
def test_a_dask_sweep_comes_home_as_it_goes_and_outlives_a_killed_worker(cli, cluster, monkeypatch):
    monkeypatch.setattr("smackdown_training.sweep.workers.SECONDS_AWAY", 0.01)
    address, workers = cluster
    shutil.copy(PRETRAINED["ppo-trap"], "only-here")
    Path("plan.yaml").write_text(f"{SETTINGS}  opponents: only-here\nseeds: [0, 1]")

    def in_a_trial(worker):
        with suppress(psutil.Error):
            children = psutil.Process(worker.pid).children()
            return any("smackdown_training.sweep.trial" in it.cmdline() for it in children)

    def kill_one_in_mid_trial():
        """At a trial's start, as one that has just ended leaves nobody to clear up after it."""
        wait_for(lambda: list(filter(in_a_trial, workers.values())))[0].kill()

    killer = threading.Thread(target=kill_one_in_mid_trial)
    killer.start()
    cli("sweep", "plan.yaml", "--scheduler", address)
    killer.join()
    assert {worker.poll() for worker in workers.values()} == {None, -signal.SIGKILL}
    (row,) = summary()
    assert row["seeds"] == "2"
    assert all("Stopped and saved" in it.read_text() for it in Path().rglob("log.txt"))
    assert float(row["exploitability_margin"]) > 0
    wait_for(lambda: not any(any(home.glob("smackdown-*")) for home in workers))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("grids: {}", "did you mean 'grid'"),
        ("grid: {steps: 5}", "needs a list"),
        ("grid: {stepz: [5]}", "did you mean 'steps'"),
        ("grid: {steps: [1e3, 1000]}", "asks twice"),
        ("grid: {entropy: [0,05]}", "'0,05' has a comma"),
        ("grid: {entropy: [0,1, 0,2]}", "asks twice for entropy=0"),
        ("grid: {steps: [1,000, 2,000]}", "has a comma"),
        ("settings: {entropy: 0,5}", "'0,5' has a comma"),
        ("games: {trap: }\ngrid: {rules: [bluff]}", "'trap' means rules: trap, which clashes"),
        ("games: {trap: {rules: bluff}}", "rename it"),
        ("games: {four: {num_players: 4}}\nvariants: {a: {num_players: 2}}", "clashes"),
        ("variants: {mmd: }\ngrid: {algorithm: [ppo]}", "clashes with algorithm: ppo"),
        ("settings: {rules: tiny}\nbaselines: [mmd-trian]", "did you mean 'mmd-train'"),
        ("settings: {rules: tiny}\nbaselines: {a: b}", "needs a list of agents"),
        ("settings: {rules: tiny}\nbaselines: [mmd-bluff]", "cannot be graded"),
        ("settings: {rules: tiny, series: 2, opponents: eager}\nbaselines: eager", "has regret"),
        ("final: tiny", "must name a list"),
        ("final: test", "is one game"),
        ("settings: {rules: 'test:2'}\nfinal: test", "has some of its games"),
        ("settings: {rules: 'train:2', held_out: 'test:9'}\nfinal: test", "shares games"),
        ("settings: {rules: 'train:2', held_out: null}\nfinal: test", "to be chosen by"),
        ("settings: {rules: 'train:2', exact: false}\nfinal: test", "to be chosen by"),
        ("settings: {seed: 1}", "under `seeds`"),
        ("variants: [ppo, mmd]", "must hold `key: value`"),
        ("variants: {a: {steps: 5}, b: {steps: 5}}", "asks twice"),
        (f"grid: {{steps: {[*range(1, 200)]}, tables: {[*range(2, 200)]}}}", "over the limit"),
    ],
)
def test_bad_sweeps(refused, content, message):
    Path("plan.yaml").write_text(content)
    assert message in refused("sweep", "plan.yaml")
    assert not Path("sweeps").exists()


@pytest.mark.slow
def test_a_trial_that_was_cut_off_resumes(cli):
    Path("plan.yaml").write_text(
        f"{SETTINGS.replace('4096', '1e6')}  checkpoint_every: 1e4\nseeds: [0]"
    )
    with subprocess.Popen([sys.executable, "-m", "smackdown_training", "sweep", "plan.yaml"]) as it:
        try:
            (saved,) = wait_for(lambda: list(Path().glob("sweeps/plan/unfinished/*/checkpoint.*")))
            (trial,) = psutil.Process(it.pid).children()
        finally:
            it.kill()
    wait_for(lambda: not trial.is_running() or trial.status() == psutil.STATUS_ZOMBIE)
    record = (saved.parent / "run.json").read_text()
    assert "0 done, 1 to run" in cli("sweep", "plan.yaml").out
    assert Path("sweeps/plan", saved.parent.name, "run.json").read_text() == record
    assert not Path("sweeps/plan/unfinished").exists()


def test_names_stay_text_in_the_tables_which_have_a_caption():
    finals = [{"exploitability": it, "gap": 0} for it in (0.4, 0.6)]
    settings, point = load_settings(None, ["rules=tiny"]), {"game": "<b>", "variant": "a|[b]_&%"}
    table = headline([Group(point, settings, ["x", "y"], [3, 4], finals, [[], []])], Baselines())
    lines = as_markdown(table).decode().splitlines()
    assert lines[:3:2] == ["|  | \\<b\\> |", "| a\\|\\[b\\]\\_\\&% | 0.5000 ± 1.2706 |"]
    assert all(it in lines[-1] for it in ("at tiny, 2 players", "seeds 3, 4", "95% interval"))
    latex = as_latex(table).decode()
    assert r"\_\&\% & 0.5000 $\pm$ 1.2706 \\" in latex and r"\caption{Stakes per deal" in latex


RIVALS = BUILT_IN.keys() - {"ed"}  # the learners that see only rewards
CELLS = 4 * (len(RIVALS) + 2) - 1  # mmd twice, the coarse table, and psro at two players only


@pytest.mark.slow
def test_the_leaderboard_at_a_tiny_size(cli):
    plan = yaml.safe_load((ROOT / "configs/leaderboard.yaml").read_text())
    plan["settings"] |= {"seconds": 0.2, "max_rounds": 1, "reports": 1, "eval_deals": 200}
    plan |= {"games": {"bluff": {}}, "seeds": [0]}
    Path("plan.yaml").write_text(yaml.safe_dump(plan, sort_keys=False))
    shutil.copytree(ROOT / "examples", "examples")
    cli("sweep", "plan.yaml")
    rows = summary()
    assert {row["variant"] for row in rows} == {*RIVALS, "mmd, fixed magnet", "coarse table"}
    assert all(row["exact"] == "1" and float(row["seconds_mean"]) >= 0.2 for row in rows)
    assert len(Path("sweeps/plan/summary.md").read_text().splitlines()) == 8 + len(RIVALS)
    assert Image.open("sweeps/plan/curves.png").width > 600


def test_the_leaderboard_gives_every_learner_the_same_time(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    with pytest.warns(UserWarning, match="psro is for 2 players"):
        trials = read_sweep(ROOT / "configs/leaderboard.yaml")
    assert len(trials) == 3 * CELLS
    assert len({(it.settings.seconds, it.settings.threads) for it in trials}) == 1


def test_lists_need_no_spaces_where_they_are_clear(tmp_path):
    grid = "{tables: [64,128], entropy: [0,0.1], penalty: [0,1,2], hidden: [[8,8]]}"
    (tmp_path / "plan").write_text(f"format_version: 1.0\ngrid: {grid}\nseeds: [0,1]")
    assert len(read_sweep(tmp_path / "plan")) == 2 * 2 * 3 * 2


def test_the_mean_curve_joins_what_was_measured_and_ends_as_the_table_does():
    quick, slow = np.array([[0, 2], [1, 0.2]]), np.array([[0, 2, 4], [1, 0.6, 0.1]])
    np.testing.assert_allclose(mean_by_report([quick, slow])[0], [[0, 3], [1, 0.15]])


def test_variants_that_differ_only_from_a_tuned_default_are_both_kept(tmp_path):
    plan = tmp_path / "plan.yaml"
    plan.write_text("games: {bluff: }\nvariants: {default: {}, plain: {averaging: 0}}\nseeds: [0]")
    assert len(_as_begun(plan, tmp_path / "out")[0]) == 2


@pytest.mark.slow
def test_a_sweep_is_refused_once_its_code_or_a_default_has_changed(cli, refused):
    source = (ROOT / "examples/own_learner.py").read_text()
    Path("mine.py").write_text(source)
    settings = "algorithm: 'mine:Tabular', max_rounds: 1, steps: 9, reports: 1, eval_deals: 100"
    Path("plan.yaml").write_text(f"settings: {{{settings}, pictures: false}}\nseeds: [0]")
    cli("sweep", "plan.yaml")
    for old, new, told in [("= 5.0", "= 2.0", "setting step_size"), ("4096", "99", "the code of")]:
        Path("mine.py").write_text(source.replace(old, new))
        del sys.modules["mine"]
        assert told in refused("sweep", "plan.yaml")
    assert len(list(Path().glob("sweeps/plan/*/policy.safetensors"))) == 1


@pytest.mark.slow
def test_a_scheduler_that_is_killed_gets_one_line(cli, tmp_path):
    local = "--host=127.0.0.1", "--port=0", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
    command = [
        sys.executable,
        "-m",
        "distributed.cli.dask_scheduler",
        "--scheduler-file=at",
        *local,
    ]
    Path("plan.yaml").write_text(f"{SETTINGS}seeds: [0, 1]")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:
        try:
            (address,) = wait_for(
                lambda: Path("at").exists() and re.findall(r"tcp://[\d.:]+", Path("at").read_text())
            )
            words = "-m", "smackdown_training", "sweep", "plan.yaml", "--scheduler", address
            with distributed.Client(address, set_as_default=False) as watcher:
                sweep = subprocess.Popen(
                    [sys.executable, *words], stderr=subprocess.PIPE, text=True
                )
                wait_for(
                    lambda: watcher.run_on_scheduler(
                        lambda dask_scheduler: len(dask_scheduler.tasks)
                    )
                )
        finally:
            scheduler.kill()
    complaint = sweep.communicate()[1]
    assert (sweep.returncode, "Traceback" in complaint) == (1, False), complaint
    assert "scheduler" in complaint.splitlines()[-1]


@pytest.mark.parametrize("span", [(0.42, 0.43), (0.2, 0.9), (0.03, 0.6), (1e-5, 1)])
def test_every_logarithmic_axis_can_be_read(span):
    axes = Figure().subplots()
    axes.plot(span)
    make_logarithmic(axes)
    low, high = axes.get_ylim()
    assert 2 <= sum(low <= tick <= high for tick in axes.get_yticks()) <= 9


@pytest.mark.parametrize("name", ["sweep.yaml", "summary.csv", "curves.png"])
def test_a_sweep_overwrites_no_file_of_the_users(refused, name):
    Path("mine.yaml").write_text("settings: {steps: 64, tables: 8, max_rounds: 1}\nseeds: [0]")
    Path(name).write_text("mine")
    assert "would be overwritten" in refused("sweep", "mine.yaml", "--out", ".")
    assert Path(name).read_text() == "mine"


def test_tidy_tables_name_each_trial_and_its_folder():
    curves = [[{"steps": 0, "entropy": 0.5}, {"steps": 9, "regret": it}] for it in (0.2, 0.4)]
    finals = [{"regret": 0.2}, {"regret": 0.4}]
    point = {"variant": "=a", "entropy": "0.1"}
    group = Group(point, load_settings(None), ["x", "y"], [3, 4], finals, curves)
    rows = list(csv.DictReader(curves_csv([group]).decode("utf-8-sig").splitlines()))
    assert list(rows[0]) == [
        "game",
        "variant",
        "entropy",
        "seed",
        "folder",
        "steps",
        "entropy_now",
        "regret",
    ]
    assert [(it["seed"], it["folder"], it["steps"]) for it in rows] == [
        ("3", "x", "0"),
        ("3", "x", "9"),
        ("4", "y", "0"),
        ("4", "y", "9"),
    ]
    assert rows[0]["variant"] == "'=a"
    assert len(trials_csv([group]).splitlines()) == 3


def test_a_sweep_begun_before_the_tuning_keeps_its_settings(tmp_path):
    (plan := tmp_path / "plan.yaml").write_text("games: {bluff: }\nseeds: [0]")
    (today,), (before,) = read_sweep(plan), read_sweep(plan, EARLIER[-1])
    assert (before.settings.averaging, today.settings.averaging) == (0, 0.2)
    folder = SweepFolder(tmp_path / "out", plan, {})
    assert _as_begun(plan, folder.path)[0] == [today]
    folder.finished(before.name).mkdir()
    assert _as_begun(plan, folder.path)[0] == [before]


def test_a_sweep_keeps_its_defaults_when_they_are_tuned_again(tmp_path, monkeypatch):
    (plan := tmp_path / "plan.yaml").write_text("games: {bluff: }\nseeds: [0]")
    trials, defaults = _as_begun(plan, tmp_path / "out")
    SweepFolder(tmp_path / "out", plan, defaults.kept)
    monkeypatch.setitem(SB3Settings.wager_defaults["ppo"], "averaging", 0.5)
    assert _as_begun(plan, tmp_path / "out")[0] == trials != read_sweep(plan)


@pytest.mark.slow
def test_results_are_plotted_against_a_number(cli):
    plan = f"{SETTINGS}games: {{tiny: , test-1: }}\ngrid: {{entropy: [0.1, 0.2]}}\nseeds: [0]\n"
    sizes = [57, information_states(Rules.preset("test-1", max_rounds=2))]
    for along, expected in {
        "information_states": [(f"entropy={it}", size) for it in (0.1, 0.2) for size in sizes],
        "Entropy": [(game, it) for game in ("tiny", "test-1") for it in (0.1, 0.2)],
    }.items():
        Path("plan.yaml").write_text(f"{plan}plot_against: {along}")
        cli("sweep", "plan.yaml")
        rows = list(csv.DictReader(Path("sweeps/plan/trend.csv").read_text().splitlines()))
        assert [(it["line"], float(it[along.lower()])) for it in rows] == expected
        means = [sorted(it["exploitability_mean"] for it in each) for each in (rows, summary())]
        assert means[0] == means[1]


def test_only_a_number_can_be_plotted_against(refused):
    Path("plan.yaml").write_text(f"{SETTINGS}plot_against: hidden")
    assert "a setting that is a number" in refused("sweep", "plan.yaml")


def test_with_no_exact_figure_a_table_has_the_exploiters_bound():
    settings = load_settings(None, ["num_players=3"])
    group = Group({"game": "wide"}, settings, ["x"], [0], [{"exploiter_bound": 0.25}], [[]])
    assert headline([group], Baselines()).rows == [[group.contender, "at least 0.2500"]]
