import importlib
import io
import re
import shlex
from pathlib import Path

import pytest

import smackdown_env as sd
from smackdown_env.game.any_game import RULE_PARTS
from smackdown_env.game.observation import parts_of
from smackdown_env.game.rules import RULE_FIELDS
from smackdown_training import Settings
from smackdown_training.commands.arguments import parse_arguments
from smackdown_training.runs.loop import _row
from smackdown_training.runs.trainee import Trainee
from smackdown_training.settings.algorithms import BUILT_IN, settings_class
from smackdown_training.settings.reading import load_settings
from smackdown_training.sweep.plan import read_sweep
from support import ROOT, TINY, blocks, run_the_python_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SLOW = (
    "tutorial",
    "solver",
    "training",
    "environments",
    "evaluation",
    "series",
    "README",
    "pipelines",
    "games",
    "many-games",
)


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(it, id=it.name, marks=[pytest.mark.slow] * (it.stem in SLOW))
        for it in PAGES
        if blocks(it, "python")
    ],
)
def test_the_python_in_the_docs_runs(page, monkeypatch, cli):
    run_the_python_of(page)
    for line in "".join(blocks(page, "sh")).splitlines() if page.stem == "tutorial" else ():
        monkeypatch.setattr("sys.stdin", io.StringIO("h\nq\n"))
        assert cli(*shlex.split(line)[1:]).out


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_links_and_commands(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
    for line in "".join(blocks(page, "sh")).splitlines():
        words = shlex.split(
            re.sub(r"^python training/(\w+).py", r"smackdown \1", line), comments=True
        )
        if words[:1] == ["smackdown"] and (args := parse_arguments(words[1:])).verb == "train":
            assert load_settings(args.config and ROOT / args.config, args.overrides)


def test_the_observation_table():
    for name, (part, divisor) in parts_of(sd.Deck()).items():
        entries = f"{part.start} to {part.stop - 1}" if part.stop > part.start + 1 else part.start
        assert f"| {entries} | `{name}` | {divisor} |" in text_of("environments.md")


def test_the_table_of_a_lists_observation():
    page = text_of("many-games.md")
    parts = re.findall(r"^\| `(\w+)` \| (\d+) \|", page.partition("## The observation")[2], re.M)
    assert parts == [(name, str(entries)) for name, (entries, _) in RULE_PARTS.items()]


def test_the_citation_is_of_this_version():
    assert f"\nversion: {sd.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_table_of_combinations():
    for it in list(sd.Combination)[1:]:
        assert f"| {it.value} | `{it.name}` | {it.label} | {it.cards} |" in text_of("games.md")


def settings_in(text):
    return dict(re.findall(r"^\| `(\w+)` \| `(.*?)` \|", text, re.M))


@pytest.mark.filterwarnings("ignore:.*does not use")
def test_every_setting_is_documented():
    of_all, _, of_each = text_of("training.md").partition("\n## Learners")
    general = settings_in(of_all)
    assert {*general, *RULE_FIELDS, "format_version"} == set(Settings.model_fields)
    assert load_settings(None, [f"{key}={it}" for key, it in general.items()]) == load_settings(
        None, []
    )
    table = of_each.partition("\n## Your own")[0]
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", table, re.M)))
    every = {name for it in BUILT_IN for name in settings_class(it).model_fields}
    assert sorted(listed) == sorted(every - set(Settings.model_fields))


@pytest.mark.filterwarnings("ignore:.*does not use")
@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "mmd", "nfsp", "psro"])
def test_every_metric_is_documented(algorithm):
    trainee = Trainee(load_settings(None, [*TINY, f"algorithm={algorithm}"]), {})
    trainee.update()
    metrics = text_of("training.md").partition("## Metrics")[2]
    assert [name for name in _row(trainee, []) if f"`{name}`" not in metrics] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda it: it.name)
def test_links_to_headings(page):
    for target, anchor in re.findall(r"\]\(([\w/.]*)#([\w-]+)\)", page.read_text(encoding="utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]


def test_every_public_name_is_in_the_manual():
    code = " ".join(re.findall(r"```.*?```|`.*?`", " ".join(map(Path.read_text, PAGES)), re.S))
    modules = [f"smackdown_env{it}" for it in ("", ".batch", ".jax", ".solver", ".openspiel")]
    modules += ["smackdown_agents", *(f"smackdown_training{it}" for it in ("", ".matches", ".sb3"))]
    public = {name for it in modules for name in importlib.import_module(it).__all__}
    assert public - set(re.findall(r"\w+", code)) == set()


def test_the_tuned_defaults_are_variants_of_the_shipped_sweep():
    tried = [trial.settings for trial in read_sweep(ROOT / "configs/tuning.yaml")]
    for algorithm in BUILT_IN.keys() - {"ed"}:  # which plays no games
        tuned = settings_class(algorithm).wager_defaults[algorithm]
        defaults = load_settings(None, ["rules=bluff", f"algorithm={algorithm}"])
        assert any(
            all(getattr(it, key) == getattr(defaults, key) for key in ["algorithm", *tuned])
            for it in tried
        )
