from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_training.settings.algorithms import BUILT_IN, settings_class
from smackdown_training.settings.reading import load_settings, make_settings
from support import FIXTURES, ROOT

CLEAN = "rules: trap\nsteps: 1000000\nlearning_rate: 0.0003\n"
BOMB = "a: &a [1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 9)}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.fixture
def read(tmp_path):
    def read(content, *overrides):
        path = tmp_path / "config.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings(path, overrides)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n"),
        f"# ловушка\n{CLEAN}",
        "Rules: Trap\nSTEPS: 1e6\nlearning-rate: 3e-4",
        "---\nrules: 'trap'\nsteps: 1_000_000  # шаги\nlearning_rate: 3.0E-4\nalgorithm: PPO",
    ],
)
def test_files_as_people_save_them(read, saved):
    assert read(saved) == read(CLEAN)
    assert (read(saved).steps, read(saved).learning_rate) == (10**6, 3e-4)


def test_an_empty_file_is_the_defaults(read):
    assert read("") == read("# nothing\n") == load_settings(None)
    assert read("").game == sd.Rules()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("lerning_rate: 1", "did you mean 'learning_rate'"),
        ("players: 3", "did you mean 'num_players'"),
        ("steps: 1\nsteps: 2", "line 2: 'steps' is given twice"),
        ("steps: 1\nSteps: 2", "'steps' is given twice"),
        ("learning_rate: 0,003", "'0,003': has a comma"),
        ("opponents: {self: 0,5}", "'0,5' has a comma"),
        ("steps: 100.000", "decimal or thousands"),
        ("entropy: NaN", "finite"),
        ("entropy: .nan", "must be a number"),
        ("steps: 1e999999999", "finite"),
        ("steps: -5", "-5: must be greater than or equal to 1"),
        ("steps: 1.5", "whole number"),
        ("steps:", "must be a number"),
        ("tables: 1e9", "less than or equal to 262144"),
        ("rollout_steps: 1e6", "over the limit"),
        ("algorithm: sac", "ppo, a2c, dqn, mmd"),
        ("num_players: 13", "from 2 to 12, not 13"),
        ("rules: {penalty: 1}", "beside it"),
        ("hidden: 64, 64", "in brackets"),
        ("hidden: []", "1 to 8 widths"),
        ("algorithm: mmd\ncritic: true", "a number, such as 64"),
        ("opponents: [self, Self]", "twice"),
        ("format_version: 2\nnew_key: 1", "upgrade"),
        ("- a", "key: value"),
        ("algorithm: psro\nnum_players: 3", "psro is for 2 players"),
        ("algorithm: math:pi", "subclass of smackdown_training.Learner"),
        ("network: resnet", "<module>:<callable>"),
        ("steps: [1", "not valid YAML"),
        ("rules: !!python/object/apply:os.system [echo]", "unknown rules"),
        ("# ловушка".encode("cp1251"), "save it as UTF-8"),
        pytest.param("#" * 4_200_000, "4 MB", id="large"),
        pytest.param("a: " + "[" * 100_000, "8 levels|nesting depth", id="deep"),
        ("a: &a [*a]", "8 levels"),
        pytest.param(BOMB, "400,000 values", id="aliases"),
    ],
)
def test_bad_configs_get_one_line(read, content, message):
    with pytest.raises(sd.SmackdownError, match=message) as caught:
        read(content)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["critic", "hidden", "steps", "entropy"])
def test_true_is_no_number(name):
    with pytest.raises(sd.SmackdownError, match=f"{name}.* = True: must be a number"):
        make_settings({"algorithm": "mmd", name: True})


@given(st.text("rules:tap1e-[]{},&*#!'\n ", max_size=30))
def test_no_text_gives_a_traceback(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzz.yaml"
    path.write_text(text)
    try:
        assert load_settings(path).steps > 0
    except sd.SmackdownError as error:
        assert "\n" not in str(error)


def test_overrides_come_after_the_file(read):
    settings = read(CLEAN, "steps=2e3", "hidden=[8, 4]", "opponents={self: 3, threshold:Q-K: 1}")
    assert (settings.steps, settings.hidden, settings.learning_rate) == (2000, [8, 4], 3e-4)
    assert settings.opponents == {"self": 3, "threshold:Q-K": 1}
    assert read(CLEAN, "max_rounds=None").game == sd.Rules(penalty=1)
    assert read(read(CLEAN).to_yaml(), "rules=classic").game == sd.Rules()


@given(
    st.sampled_from(["classic", "trap"]), st.floats(1e-9, 1), st.sampled_from(["010", "a: b", "я"])
)
def test_a_resolved_config_reads_back_the_same(tmp_path_factory, rules, rate, opponent):
    settings = make_settings({"rules": rules, "learning_rate": rate, "opponents": opponent})
    path = tmp_path_factory.getbasetemp() / "resolved.yaml"
    path.write_bytes(settings.to_yaml().encode())
    assert load_settings(path) == settings


def test_the_shipped_configs():
    read = {
        name: load_settings(ROOT / f"configs/{name}.yaml")
        for name in ("classic", "exploit", "trap-4p")
    }
    assert read["classic"] == load_settings(None)
    assert list(read["exploit"].opponents) == ["threshold:Q-K"]
    assert read["trap-4p"].game == sd.Rules.preset("trap", num_players=4)


@pytest.mark.parametrize(
    ("content", "unused"),
    [
        ("algorithm: mmd\nclip_range: 0.1", "clip_range"),
        ("algorithm: mmd\ndevice: cpu", "device"),
        ("algorithm: dqn\nentropy: 1", "entropy"),
        ("magnet: 1", "magnet"),
        ("algorithm: nfsp\nopponents: eager", "opponents"),
    ],
)
def test_a_setting_that_the_learner_does_not_use_gets_a_note(read, content, unused):
    with pytest.warns(UserWarning, match=f"does not use the setting {unused}") as notes:
        read(content)
    assert len(notes) == 1


@pytest.mark.filterwarnings("error")
def test_stored_and_shipped_configs_load_without_a_note(read):
    shipped = [it for it in (ROOT / "configs").iterdir() if "seeds:" not in it.read_text()]
    for path in [*shipped, *FIXTURES.rglob("config.yaml")]:
        assert read(load_settings(path).to_yaml()) == load_settings(path)


def test_tabs_anywhere_but_in_an_indent(read):
    tabbed = "rules:\ttrap\t\n\t\n\t# why\nhidden:\t# two\n  -\t8\n  - 4\t\nformat_version: 1.0\n\t"
    assert read(tabbed) == read("rules: trap\nhidden: [8, 4]")
    with pytest.raises(sd.SmackdownError, match="line 2"):
        read("hidden:\n\t- 8")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("opponents: {eager: 1e308, self: 1e308}", "too large to add up"),
        ('rules: "\\U00400000"', "invalid Unicode"),
    ],
)
def test_odd_configs_get_one_line(refused, config, message):
    Path("config.yaml").write_text(config)
    assert message in refused("train", "--config", "config.yaml")


def test_yamls_merge_key_and_null(cli):
    Path("config.yaml").write_text("<<: {rules: trap, seed: 5, steps: 64}\nseed: 7\nmax_rounds: ~")
    settings = load_settings(Path("config.yaml"))
    assert (settings.game, settings.seed, settings.steps) == (sd.Rules(penalty=1), 7, 64)


def test_tuned_defaults_are_for_self_play_with_a_wager_and_never_change_a_stored_run():
    assert make_settings({"rules": "bluff"}).entropy == make_settings({"wager": 2}).entropy == 0.6
    assert make_settings({"rules": "bluff", "entropy": 0.2}).entropy == 0.2
    assert make_settings({"rules": "bluff", "opponents": "eager"}).entropy == 0.1
    assert make_settings({"rules": "trap"}).entropy == 0.1
    stored = make_settings({"rules": "bluff"}, defaults=lambda *_: {})
    as_released = stored.model_dump(exclude={"averaging", "pictures", "series"})
    assert make_settings(as_released) == stored


def test_typing_a_default_changes_nothing_and_no_default_schedule_rises():
    for algorithm in BUILT_IN.keys() - {"ed"}:  # which cannot learn bluff
        tuned = settings_class(algorithm).wager_defaults[algorithm]
        game = {"rules": "bluff", "algorithm": algorithm}
        assert all(make_settings(game | {it: tuned[it]}) == make_settings(game) for it in tuned)
    assert load_settings(None, ["rules=bluff", "learning_rate=3e-4"]).final_learning_rate == 3e-4
