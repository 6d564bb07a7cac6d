"""One game is the same game however it is written, and nothing that was spelt out is lost."""

import dataclasses
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
import smackdown_training
from smackdown_env.game.lists import GameList
from smackdown_training import read_rules, train
from smackdown_training.commands.arguments import parse_arguments
from smackdown_training.commands.flags import task_from
from smackdown_training.learners.mmd import MMD, MMDSettings
from smackdown_training.settings.reading import load_settings, make_settings
from smackdown_training.sweep.plan import read_sweep
from support import any_game

TINY = sd.Rules.preset("tiny")
PRESETS = st.sampled_from(["classic", "trap", "bluff", "tiny", "test-3"])
QUICK = {"algorithm": "mmd", "reports": 1, "exact": False, "pictures": False, "quiet": True}


def write(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
    return path


def trials_of(content, name="plan.yaml"):
    return read_sweep(write(name, f"{content}\nseeds: [0]"))


def changes_from(preset, rules):
    """Worked out here, and not by the code under test."""
    own, its = dataclasses.asdict(rules), dataclasses.asdict(sd.Rules.preset(preset))
    changes = {name: it for name, it in own.items() if it != its[name]}
    return changes | ({"deck": str(rules.deck)} if "deck" in changes else {})


@given(any_game(), PRESETS, st.randoms())
def test_a_game_is_the_same_however_it_is_written(tmp_path_factory, rules, preset, rng):
    folder, changes = tmp_path_factory.mktemp("ways"), changes_from(preset, rules)
    inline = {"rules": preset} | changes
    words = [f"{name}={it}" for name, it in inline.items()]
    some = {name: it for name, it in changes.items() if rng.random() < 0.5}
    rest = {name: it for name, it in changes.items() if name not in some}
    file = write(folder / "game.yaml", inline)
    write(folder / "base.yaml", {"rules": preset} | some)
    nested = write(folder / "nested.yaml", {"rules": "base.yaml"} | rest)
    run = write(folder / "run/config.yaml", make_settings(inline).to_yaml()).parent

    def in_a_sweep(**sections):
        (trial,) = read_sweep(write(folder / "plan.yaml", sections | {"seeds": [0]}))
        return trial.settings.game

    unflagged = {name: it for name, it in changes.items() if name in ("stake", "on_tie")}
    flags = ["--rules", str(write(folder / "rest.yaml", {"rules": preset} | unflagged))]
    for name in changes.keys() - unflagged.keys():
        flags += [f"--{name.removeprefix('num_').replace('_', '-')}", str(changes[name])]
    ways = {
        "Python": make_settings({"rules": rules}).game,
        "keywords": make_settings(inline).game,
        "overrides": load_settings(None, words).game,
        "a config": load_settings(file).game,
        "a config and overrides": make_settings({"rules": preset} | some, rest).game,
        "a file named as the rules": load_settings(None, [f"rules={file}"]).game,
        "a file that names another": read_rules(nested),
        "a run folder": read_rules(run),
        "flags": task_from(parse_arguments(["solve", *flags])).rules,
        "a sweep's settings": in_a_sweep(settings=inline),
        "a sweep's game": in_a_sweep(games={"mine": inline}),
        "a sweep's game and settings": in_a_sweep(settings=some, games={preset: rest}),
        "a file as a sweep's game": in_a_sweep(games={"nested.yaml": {}}),
        "a run as a sweep's game": in_a_sweep(settings={"wager": 7}, games={"run": {}}),
        "a sweep's variant": in_a_sweep(variants={"mine": {"rules": "game.yaml"}}),
        "a sweep's grid": in_a_sweep(grid={"rules": ["game.yaml"]}),
    }
    if len(rules.deck.combinations) <= 7:
        for at, entry in enumerate([rules, inline, str(file)]):
            (ways[f"entry {at} of a list"],) = read_rules([entry])
    assert ways == dict.fromkeys(ways, rules)


LISTS = st.sampled_from(["train:3", "test"]) | st.lists(
    any_game().filter(lambda it: len(it.deck.combinations) <= 7), min_size=1, max_size=1
).map(lambda games: [*games, sd.Rules(games[0].num_players)])
TEXT = st.text("ab 01,:#-я\"'", min_size=1, max_size=120).filter(lambda it: it == it.strip())


@given(
    any_game() | PRESETS | LISTS,
    st.fixed_dictionaries(
        {},
        optional={
            "wager": st.floats(0, 100),
            "stake": st.floats(1e-9, 1e9),
            "algorithm": st.sampled_from(["ppo", "dqn", "mmd"]),
            "seconds": st.none() | st.floats(1e-3, 1e8),
            "threads": st.none() | st.integers(1, 256),
            "hidden": st.lists(st.integers(1, 1024), min_size=1, max_size=8),
            "opponents": st.dictionaries(TEXT, st.floats(1e-9, 1e9), min_size=1, max_size=3),
        },
    ),
)
def test_any_config_that_we_write_reads_back(tmp_path_factory, rules, others):
    settings = make_settings({"rules": rules} | others)
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    path.write_bytes(settings.to_yaml().encode())
    assert load_settings(path) == settings
    assert read_rules(path) == settings.game


class Optional(MMD):
    class Settings(MMDSettings):
        clip: float | None = None
        note: str = "plain"


def test_a_learners_own_settings_read_back_or_are_refused_before_it_trains(cli):
    run = train(**QUICK | {"algorithm": Optional}, rules="tiny", steps=1, out="run")
    assert train(resume="run", trust_code=True, quiet=True).settings == run.settings
    with pytest.raises(sd.SmackdownError, match="note = ' padded' would come back as 'padded'"):
        train(**QUICK | {"algorithm": Optional}, note=" padded", out="never")
    assert not Path("never").exists()


@pytest.mark.slow
def test_a_run_on_thousands_of_ones_own_games_resumes(cli):
    games = [dataclasses.replace(TINY, wager=1 + at / 1000) for at in range(3000)]
    train(**QUICK, rules=games, steps=1, out="run")
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("\nsteps: 1\n", "\nsteps: 9000\n"))
    run = train(resume="run", quiet=True)
    assert list(run.settings.game) == games
    assert run.curve[-1]["steps"] >= 9000


def test_a_list_that_no_config_has_room_for_is_refused_before_training(cli, monkeypatch):
    monkeypatch.setattr("smackdown_training.settings.text.MAX_VALUES", 200)
    with pytest.raises(sd.SmackdownError, match="could not be resumed from its config"):
        train(**QUICK, rules=[dataclasses.replace(TINY, wager=at) for at in range(20)])
    assert not Path("runs").exists()


def test_files_in_a_grid_are_rows_of_their_own(cli):
    write("low.yaml", "rules: tiny\nwager: 1"), write("high.yaml", "rules: tiny\nwager: 20")
    trials = trials_of("grid: {rules: [low.yaml, high.yaml, Tiny]}")
    assert [(it.label, it.settings.wager) for it in trials] == [
        ("rules=low.yaml", 1),
        ("rules=high.yaml", 20),
        ("rules=tiny", 4),
    ]


def test_trials_that_would_share_a_row_are_refused(cli):
    with pytest.raises(sd.SmackdownError, match="asks twice"):
        trials_of("grid: {opponents: [{self: 2.0000001}, {self: 2.0000002}]}")


def test_a_games_file_counts_as_the_same_lines_written_inline(cli):
    write("three.yaml", "rules: tiny\nnum_players: 3")
    for game in ("three.yaml: ", "a: {rules: three.yaml}", "a: {rules: tiny, num_players: 3}"):
        (trial,) = trials_of(f"settings: {{num_players: 2, wager: 1}}\ngames: {{{game}}}")
        assert trial.settings.game == sd.Rules.preset("tiny", num_players=3, wager=1)
        with pytest.raises(sd.SmackdownError, match="means num_players: 3, which clashes"):
            trials_of(f"grid: {{num_players: [2]}}\ngames: {{{game}}}")


@pytest.mark.parametrize(
    "game",
    [
        "bluf: ",
        "test-100: ",
        "missing.yaml: ",
        "mine: {steps: 5}",
        "bluf: {num_players: 3}",
        "'Bluff, 3 players': {num_players: 3}",
        "runs/gone: {num_players: 3}",
    ],
)
def test_a_name_that_is_no_game_never_trains_classic(refused, game):
    write("plan.yaml", f"games: {{{game}}}")
    assert "is no preset, list, file or run folder" in refused("sweep", "plan.yaml")


def test_a_label_may_stand_for_changes_to_the_sweeps_game(cli):
    (trial,) = trials_of("settings: {rules: trap}\ngames: {trap-4p: {num_players: 4}}")
    assert trial.settings.game == sd.Rules.preset("trap", num_players=4)
    trials = trials_of("games: {three: {deck: {suits: 3}}}\ngrid: {rules: [tiny, trap]}")
    assert [it.settings.game.deck.size for it in trials] == [9, 39]


def test_a_file_is_sought_beside_the_one_that_names_it_and_in_the_current_folder(cli):
    mine = write("exp/mine.yaml", "rules: base.yaml")
    ways = [
        lambda: read_rules(mine),
        lambda: load_settings(mine).game,
        lambda: read_rules(write("exp/list.yaml", "rules: [base.yaml]"))[0],
        lambda: trials_of("games: {base.yaml: }", "exp/plan.yaml")[0].settings.game,
    ]
    write("base.yaml", "rules: tiny")
    assert [way() for way in ways] == [TINY] * 4
    write("exp/base.yaml", "rules: tiny\nwager: 4")
    assert [way() for way in ways] == [TINY] * 4
    write("base.yaml", "rules: trap")
    for way in ways:
        with pytest.raises(sd.SmackdownError, match="give different games"):
            way()
    Path("base.yaml").unlink()
    assert [way() for way in ways] == [TINY] * 4


def test_a_house_rule_for_every_game_never_replaces_one_that_a_game_spells_out(refused):
    listed = "rules: [tiny, {rules: tiny, wager: 1}]"
    write("both.yaml", f"wager: 2\n{listed}"), write("list.yaml", listed)
    write("plan.yaml", "settings: {wager: 2}\ngames: {list.yaml: }")
    for words in [
        ("train", "--config", "both.yaml"),
        ("train", "--config", "list.yaml", "wager=2"),
        ("evaluate", "eager", "--rules", "list.yaml", "--wager", 2),
        ("sweep", "plan.yaml"),
    ]:
        assert "game 1 of the list has wager: 1" in refused(*words)
    settings = load_settings(Path("list.yaml"), ["penalty=0"])
    assert [(it.wager, it.penalty) for it in settings.game] == [(4, 0), (1, 0)]


def test_a_blank_house_rule_is_refused_and_null_is_no_limit(refused):
    write("blank.yaml", "rules: trap\nmax_rounds:\n")
    assert "max_rounds is blank" in refused("solve", "--rules", "blank.yaml")
    assert "max_rounds is blank" in refused("train", "rules=trap", "max_rounds=")
    assert read_rules(write("null.yaml", "rules: trap\nmax_rounds: null")) == sd.Rules(penalty=1)


def test_a_part_of_a_deck_changes_the_deck_of_the_game_that_is_played(cli):
    part = write("part.yaml", "deck: {suits: 3}")
    assert load_settings(part, ["rules=tiny"]).game.deck.size == 9
    run = write("run/config.yaml", make_settings({"rules": "tiny"}).to_yaml())
    assert load_settings(run, ["rules=trap", "deck={suits: 3}"]).game.deck.size == 39


def test_a_list_keeps_its_house_rules_on_the_way_through_a_config():
    for games in (GameList("train:3", {"wager": 2}), GameList([TINY], {"penalty": 0})):
        assert smackdown_training.read_rules(games) == make_settings({"rules": games}).game


def test_a_files_house_rules_stay_when_a_later_section_of_a_sweep_names_the_game(cli):
    write("mine.yaml", "rules: tiny\nwager: 1\nnum_players: 3")
    for settings in ("rules: mine.yaml", "rules: tiny, wager: 1, num_players: 3"):
        trials = trials_of(f"settings: {{{settings}}}\ngames: {{tiny: , trap: }}")
        expected = [sd.Rules.preset(it, wager=1, num_players=3) for it in ("tiny", "trap")]
        assert [it.settings.game for it in trials] == expected


def test_a_file_that_names_no_game_changes_the_one_that_is_there(cli):
    write("dear.yaml", "wager: 7")
    dear = sd.Rules.preset("tiny", wager=7)
    assert load_settings(write("tiny.yaml", "rules: tiny"), ["rules=dear.yaml"]).game == dear
    assert trials_of("settings: {rules: tiny}\ngames: {dear.yaml: }")[0].settings.game == dear
    assert read_rules("dear.yaml") == sd.Rules(wager=7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("deck: {suits: three}", "the deck's suits must be a whole number, not 'three'"),
        ("deck: {hand_size: }", "the deck's hand_size must be a whole number"),
        ("rules: [train:2, tiny]", "'train:2' is a list itself"),
    ],
)
def test_a_slip_inside_a_deck_or_a_list_is_named(refused, text, message):
    assert message in refused("solve", "--rules", write("mine.yaml", text))


def test_python_takes_and_refuses_what_the_commands_do():
    report = smackdown_training.evaluate("tiny", "eager", players=3, wager=2, deals=10)
    assert report.rules == sd.Rules.preset("tiny", num_players=3, wager=2)
    with pytest.raises(sd.SmackdownError, match="game 1 of the list has wager: 1"):
        train(rules=[TINY, sd.Rules.preset("tiny", wager=1)], wager=2)
