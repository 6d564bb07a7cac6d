import importlib
import io
import re
import shlex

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
    "audit",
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


def test_the_tables_about_lists():
    page = text_of("many-games.md")
    parts = re.findall(r"^\| `(\w+)` \| (\d+) \|", page.partition("## The observation")[2], re.M)
    assert parts == [(name, str(entries)) for name, (entries, _) in RULE_PARTS.items()]
    kinds = {name: settings_class(name) for name in BUILT_IN}
    for algorithm, tuned in (it for kind in kinds.values() for it in kind.list_defaults.items()):
        (row,) = re.findall(rf"^\| `{algorithm}` \| `(steps.*?)`", page, re.M)
        game = ["rules=train:1", f"algorithm={algorithm}"]
        assert load_settings(None, [*game, *row.split()]) == load_settings(None, game)
        assert set(tuned) <= {
            *re.findall(r"(\w+)=", row),
            *kinds[algorithm].wager_defaults[algorithm],
        }


def test_the_citation_is_of_this_version():
    assert f"\nversion: {sd.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_table_of_combinations():
    for it in list(sd.Combination)[1:]:
        assert f"| {it.value} | `{it.name}` | {it.label} | {it.cards} |" in text_of("games.md")


def settings_in(text):
    return dict(re.findall(r"^\| `(\w+)` \| `(.*?)` \|", text, re.M))


@pytest.mark.filterwarnings("ignore:.*does not use")
@pytest.mark.parametrize("algorithm", ["ppo", "mmd", "nfsp", "psro", "ed"])
def test_every_setting_is_documented_with_its_default(algorithm):
    of_all, _, of_each = text_of("training.md").partition("\n## Learners")
    general = settings_in(of_all)
    assert list(general) == list(Settings.model_fields)
    general["deck"] = str(sd.Deck())
    shared, *sections = of_each.split("\n### ")
    own = next(it for it in sections if it.startswith(algorithm))
    rows = general | settings_in(shared) | settings_in(own) | {"algorithm": algorithm}
    game = []
    if algorithm == "ed":  # which cannot learn classic
        rows = {key: it for key, it in rows.items() if key not in RULE_FIELDS} | {"rules": "large"}
        game = ["rules=large"]
    defaults = load_settings(None, [f"algorithm={algorithm}", *game])
    assert {*rows, *RULE_FIELDS} == set(defaults.model_dump())
    assert load_settings(None, [f"{key}={value}" for key, value in rows.items()]) == defaults


@pytest.mark.filterwarnings("ignore:.*does not use")
@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "mmd", "nfsp", "psro"])
def test_every_metric_is_documented(algorithm):
    trainee = Trainee(load_settings(None, [*TINY, f"algorithm={algorithm}"]), {})
    trainee.update()
    metrics = text_of("training.md").partition("## Metrics")[2]
    assert [name for name in _row(trainee, []) if f"`{name}`" not in metrics] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_links_to_headings(page):
    for target, anchor in re.findall(r"\]\(([\w/.]*)#([\w-]+)\)", page.read_text(encoding="utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]


def test_the_reference_has_every_public_name_and_no_other():
    for section in text_of("reference.md").split("\n## ")[2:]:
        module, _, table = section.partition("\n")
        listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", table, re.M)))
        assert sorted(listed) == sorted(importlib.import_module(module).__all__)


def test_the_tuned_defaults_are_documented_and_are_variants_of_the_shipped_sweep():
    rows = dict(
        re.findall(r"^\| `(\w+)` \| `(.*)` \|$", text_of("training.md").split("## With a")[1], re.M)
    )
    tried = [trial.settings for trial in read_sweep(ROOT / "configs/tuning.yaml")]
    for algorithm in BUILT_IN.keys() - {"ed"}:  # which plays no games
        tuned = settings_class(algorithm).wager_defaults[algorithm]
        game = ["rules=bluff", f"algorithm={algorithm}"]
        assert [word.partition("=")[0] for word in rows[algorithm].split()] == list(tuned)
        defaults = load_settings(None, game)
        assert load_settings(None, [*game, *rows[algorithm].split()]) == defaults
        assert any(
            all(getattr(it, key) == getattr(defaults, key) for key in ["algorithm", *tuned])
            for it in tried
        )
