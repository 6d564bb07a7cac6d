import re
import shlex

import pytest

import smackdown_env as sd
from smackdown_env.observation import PARTS
from smackdown_training.arguments import parse_arguments
from smackdown_training.learning.learner import Learner
from smackdown_training.learning.metrics import measure
from smackdown_training.settings import load_settings
from support import ROOT, TINY

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [it for it in PAGES if blocks(it, "python")], ids=lambda it: it.name
)
def test_the_python_in_the_docs_runs(page, tmp_path, monkeypatch, capsys):
    """A comment that starts with an arrow is what its line prints."""
    monkeypatch.chdir(tmp_path)
    code = "".join(block for block in blocks(page, "python") if "dask_jobqueue" not in block)
    exec(code, {})
    printed = capsys.readouterr().out
    assert [it for it in re.findall(r"# -> (.*)", code) if it not in printed] == []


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
    for name, (_, divisor, meaning) in PARTS.items():
        part = sd.OBSERVATION_LAYOUT[name]
        entries = f"{part.start} to {part.stop - 1}" if part.stop > part.start + 1 else part.start
        assert f"| {entries} | `{name}` | {divisor} | {meaning} |" in text_of("environments.md")


def test_the_table_of_combinations():
    for it in list(sd.Combination)[1:]:
        assert f"| {it.value} | `{it.name}` | {it.label} | {it.cards} |" in text_of("rules.md")


def test_every_setting_is_documented_with_its_default():
    rows = dict(re.findall(r"^\| `(\w+)` \| `(.*?)` \|", text_of("training.md"), re.M))
    assert list(rows) == list(load_settings(None).model_dump())
    assert load_settings(None, [f"{key}={value}" for key, value in rows.items()]) == load_settings(
        None
    )


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_every_metric_is_documented(algorithm):
    learner = Learner(load_settings(None, [*TINY, f"algorithm={algorithm}"]), {})
    learner.update()
    metrics = text_of("training.md").partition("## Metrics")[2]
    assert [name for name in measure(learner, 0) if f"`{name}`" not in metrics] == []
