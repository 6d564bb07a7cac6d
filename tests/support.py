"""Rules, policies and drivers that several test files use."""

import dataclasses
import re
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_env.game.cards import format_cards, list_cards
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.observation import read_part
from smackdown_env.policies.policy import declaring_with

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
ENV_ID = "smackdown_env:Smackdown-v0"
DRAW, DECLARE, PASS = sd.Action
TINY = ["steps=4096", "tables=128", "batch_size=256", "reports=2", "eval_deals=200", "max_rounds=2"]

WAGERS = st.sampled_from([0, 0, 0.5, 4])
seeds = st.integers(0, 2**32 - 1)


def any_rules(players=st.integers(2, 12), max_rounds=st.none() | st.integers(1, 25), wager=WAGERS):  # noqa: B008
    return st.builds(
        sd.Rules,
        num_players=players,
        stake=st.sampled_from([0.25, 1, 3]),
        penalty=st.sampled_from([0, 0.5, 1, 4]),
        max_rounds=max_rounds,
        on_tie=st.sampled_from(["redeal", "end"]),
        wager=wager,
    )


@st.composite
def own_rules(draw, players=st.integers(2, 12), most_cards=52, max_rounds=st.integers(1, 25)):  # noqa: B008
    """With a deck of any shape."""
    suits = draw(st.integers(1, 4))
    names = st.sampled_from(sd.Deck().ranks)
    most = min(13, most_cards // suits)
    ranks = draw(st.lists(names, min_size=1 if suits > 2 else 3, max_size=most, unique=True))
    cards = ranks * suits
    hand_size = draw(st.integers(1, min(5, (len(cards) - 1) // 2)))
    rng, found = np.random.default_rng(draw(seeds)), []
    for _ in range(draw(st.sampled_from([1, 3, 6, 14, 40]))):
        size = rng.integers(1, min(4, hand_size + 2, (len(cards) + 1) // 2) + 1)
        found.append("-".join(sorted(rng.choice(cards, size, replace=False))))
    ladder = sorted(list(dict.fromkeys(found))[:14], key=lambda it: it.count("-"))
    deck = sd.Deck(ranks, suits, hand_size, ladder)
    others = draw(any_rules(players, st.none() | max_rounds))
    try:
        return dataclasses.replace(
            others, num_players=min(others.num_players, deck.most_players), deck=deck
        )
    except sd.SmackdownError:  # it can never be decided
        assume(False)


def any_game():
    return any_rules() | own_rules()


class Quirky:
    """A user's policy, which is mixed and depends on everything that it sees."""

    def __init__(self, seed, symmetric=False):
        self.symmetric = symmetric
        self.weights = np.random.default_rng(seed).normal(size=sd.OBSERVATION_SIZE + 8) * 5
        for group in sd.Deck().interchangeable if symmetric else ():
            self.weights[list(group)] = self.weights[group[0]]

    def __call__(self, observations, masks):
        return declaring_with(
            np.sin(observations @ self.weights[: observations.shape[1]]) ** 2, masks
        )


def seeded(env):
    """Seeds the deals and action spaces of an env, for checkers that pass no seed."""
    env.reset(seed=0)
    agents = getattr(env, "possible_agents", None)
    for seed, space in enumerate(map(env.action_space, agents) if agents else [env.action_space]):
        space.seed(seed)
    return env


def random_legal(mask, rng):
    return int(rng.choice(np.flatnonzero(mask)))


def random_states(rules, seed, boldness=0.3):
    """Every state of one deal played at random."""
    rng, states = np.random.default_rng(seed), [sd.State(rules)]
    while not (state := states[-1]).is_terminal:
        if state.current_player == sd.CHANCE:
            ranks, chances = zip(*state.chance_outcomes(), strict=True)
            move = rng.choice(ranks, p=chances)
        else:
            move = state.legal_actions()[0 if rng.random() < boldness else -1]
        states.append(state.apply(move))
    return states


def play_out(env, choose):
    """Finish an AEC game. Returns (agent, observation, mask, reward, over, info) for each step."""
    trace = []
    for agent in env.agent_iter():
        seen, reward, over, _, info = env.last()
        mask = seen["action_mask"]
        trace.append((agent, seen["observation"].tolist(), mask.tolist(), reward, over, info))
        env.step(None if over else choose(mask))
    return trace


def eagerly(mask):
    return int(np.argmax(mask))


def deals_of_tables(rules, count, seed, deals):
    """The first `deals` deals of each table of a `Tables`, as options for `reset`.

    A table's deals do not depend on the play, so passing to the end of the stock shows them.
    """
    from smackdown_env.batch import Tables

    players = rules.num_players
    with mock.patch("smackdown_env.game.rules._can_be_decided", lambda *_: True):
        tables = Tables(sd.Rules(players, on_tie="end", deck=rules.deck), count, seed)
    step, found = tables.reset(), [[] for _ in range(count)]
    for _ in range(deals):
        dealers, dealt, drawn = (step.players - 1) % players, _hands(tables), []
        for _turn in range(tables.rules.turns):
            before = read_part(STANDARD_DECK, step.observations, "ranks")
            step = tables.step([DRAW] * count)
            drawn.append(
                (read_part(STANDARD_DECK, step.observations, "ranks") - before).argmax(axis=1)
            )
            step = tables.step([PASS] * count)
        assert step.done.all()
        for table, stock in enumerate(np.transpose(drawn)):
            hands = [format_cards(list_cards(hand[table])) for hand in dealt]
            deal = {"dealer": int(dealers[table]), "hands": hands, "stock": format_cards(stock)}
            found[table].append(deal)
    return found


def _hands(tables):
    engine = tables._engine
    return [
        read_part(
            STANDARD_DECK,
            engine.observe(engine.all_rows, np.full(tables.count, player))[0],
            "ranks",
        )
        for player in range(tables.rules.num_players)
    ]


def python(*words, timeout=600, **options):
    """Runs Python in a process of its own, and returns what it printed."""
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wait_for(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return result


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def run_the_python_of(page):
    """A comment that starts with an arrow is what its line prints, with ... for what varies."""
    apart = re.compile("# not run|# needs a model")
    code = "".join(block for block in blocks(page, "python") if not apart.search(block))
    printed = {}

    def record(*values):
        printed[sys._getframe(1).f_lineno] = " ".join(map(str, values))

    exec(code, {"__name__": "__main__", "print": record})
    for number, line in enumerate(code.splitlines(), start=1):
        if "# -> " in line:
            expected = re.escape(line.partition("# -> ")[2]).replace(re.escape("..."), ".*")
            assert re.fullmatch(expected, printed[number], re.S), (line, printed[number])
        else:
            assert number not in printed, f"it does not say what it prints: {line}"
