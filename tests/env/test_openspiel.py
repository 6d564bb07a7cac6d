import pickle

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy as spiel_policy
from open_spiel.python.algorithms import generate_playthrough

import smackdown_env as sd
from smackdown_agents.specs import load
from smackdown_env.openspiel import from_openspiel, rules_of, to_openspiel
from smackdown_env.solver import exploitability
from support import Quirky, random_states


def load_game(**parameters):
    return pyspiel.load_game("python_smackdown", parameters)


@pytest.mark.parametrize("players", [2, 3, 12])
@pytest.mark.parametrize("rules", ["classic", "trap", "bluff"])
def test_openspiels_own_checks(rules, players):
    game = load_game(rules=rules, players=players)
    pyspiel.random_sim_test(game, num_sims=4, serialize=True, verbose=False)
    assert rules_of(game) == sd.Rules.preset(rules, num_players=players, on_tie="end")
    assert rules_of(pickle.loads(pickle.dumps(game))) == rules_of(game)


def test_house_rules():
    game = load_game(rules="trap", penalty=2.5, wager=1.0, stake=2.0, max_rounds=0)
    assert rules_of(game) == sd.Rules(2, 2, 2.5, None, "end", 1)
    with pytest.raises(sd.SmackdownError, match="one deal"):
        load_game(on_tie="redeal")


def test_two_sizes_of_table_are_refused():
    assert rules_of(load_game(num_players=3)) == rules_of(load_game(players=3, num_players=3))
    with pytest.raises(sd.SmackdownError, match="players=4, but num_players=3"):
        load_game(players=4, num_players=3)


def test_without_perfect_recall_an_information_state_is_an_observation():
    game, names = load_game(rules="bluff", players=3, max_rounds=1, perfect_recall=False), {}
    for seed in range(60):
        state = game.new_initial_state()
        for ours in random_states(rules_of(game), seed)[1:]:
            state.apply_action(ours.history[-1])
            if (place := state.current_player()) >= 0:
                seen = ours.observation(place).tolist()
                assert state.information_state_tensor(place) == seen
                assert names.setdefault(state.information_state_string(place), seen) == seen
                other = state.resample_from_infostate(place, np.random.default_rng(seed).random)
                assert other.information_state_string(place) == state.information_state_string(
                    place
                )
    assert len(set(map(tuple, names.values()))) == len(names)


def test_an_information_state_keeps_the_order_of_the_draws():
    game = load_game(rules="tiny")
    states = [
        after(game, sd.State.from_hands(rules_of(game), [it, "Q Q"])) for it in ("Q K A", "Q A K")
    ]
    assert len({it.observation_string(0) for it in states}) == 1
    assert len({it.information_state_string(0) for it in states}) == 2
    assert len({tuple(it.information_state_tensor(0)) for it in states}) == 2
    with pytest.raises(sd.SmackdownError, match="perfect_recall=False"):
        from_openspiel(big := load_game(rules="bluff"), spiel_policy.UniformRandomPolicy(big))


@pytest.mark.parametrize("wager", [0.0, 4.0])
def test_a_policy_that_minds_the_order_has_the_figure_that_openspiel_gives_it(wager):
    from open_spiel.python.algorithms import exploitability as spiel

    game = load_game(rules="tiny", wager=wager)
    theirs = spiel_policy.TabularPolicy(game)
    table = theirs.action_probability_array
    table *= np.random.default_rng(0).random(table.shape) ** 3
    table /= table.sum(axis=1, keepdims=True)
    ours = exploitability(rules_of(game), from_openspiel(game, theirs))
    assert ours.upper == pytest.approx(spiel.exploitability(game, theirs), abs=1e-9)


@pytest.mark.slow
def test_openspiels_sequence_form_mirror_descent_converges():
    from open_spiel.python.algorithms.mmd_dilated import MMDDilatedEnt

    learner = MMDDilatedEnt(load_game(rules="tiny", max_rounds=1), alpha=0.5)
    first = learner.get_gap()
    for _ in range(100):
        learner.update_sequences()
    assert abs(learner.get_gap()) < first / 100


class ByTheTensor:
    """Written for OpenSpiel, with none of our adapters."""

    def __init__(self, ours):
        self.ours = ours

    def action_probabilities(self, state):
        seen = np.array([state.information_state_tensor()], np.float32)
        return dict(enumerate(self.ours(seen, np.array([[0, 1, 1]]))[0]))


def test_a_policy_from_openspiel_answers_at_a_larger_table():
    game, ours = load_game(rules="bluff", players=4, perfect_recall=False), Quirky(1)
    back = from_openspiel(game, ByTheTensor(ours))
    for seed in range(20):
        for state in random_states(rules_of(game), seed):
            if len(state.legal_actions()) == 2:
                seen = state.observation(state.current_player)[None], np.array([[0, 1, 1]])
                np.testing.assert_allclose(back(*seen), ours(*seen))


def after(game, ours):
    state = game.new_initial_state()
    for move in ours.history:
        state.apply_action(move)
    return state


def test_a_playthrough():
    text = generate_playthrough.playthrough("python_smackdown(rules=bluff)", None, seed=0)
    assert "IsTerminal() = True" in text


def test_a_player_who_is_not_to_act_learns_nothing_from_a_policy():
    game = load_game(rules="trap")
    state = after(game, sd.State.from_hands(rules_of(game), ["Q K 2 3 5", "7 7 8 9"]))
    policy = to_openspiel(game, Quirky(0))
    assert policy.action_probabilities(state, 0) == policy.action_probabilities(state)
    assert policy.action_probabilities(state, 1) == {}


def test_a_player_remembers_its_own_answer_and_sees_no_other():
    game = load_game(rules="bluff", players=4)
    bet = sd.State.from_hands(rules_of(game), ["Q K 2 3 5", *["7 8 9 J"] * 3]).apply(1)
    states = [after(game, it) for it in (bet, bet.apply(1), bet.apply(2))]
    assert len({it.information_state_string(1) for it in states}) == 3
    assert len({it.information_state_string(2) for it in states}) == 1


def test_an_error_in_an_openspiel_policy_says_where_it_was():
    class Broken:
        def action_probabilities(self, state):
            return 1 / 0

    game = load_game(rules="trap", max_rounds=1)
    with pytest.raises(sd.SmackdownError, match=r"ZeroDivisionError.*test_openspiel.py, line"):
        exploitability(rules_of(game), from_openspiel(game, Broken()))


@pytest.mark.parametrize("spec", ["random", "threshold:A", "style:2,3,0.3,0.4", "nash"])
def test_openspiels_own_exploitability_agrees_with_ours_on_tiny(spec):
    from open_spiel.python.algorithms import exploitability as spiel

    game, policy = pyspiel.load_game("python_smackdown(rules=tiny)"), load(spec, "tiny")
    theirs = spiel.exploitability(game, to_openspiel(game, policy))
    assert theirs == pytest.approx(exploitability("tiny", policy).lower, abs=1e-9)


def test_a_deck_is_one_of_openspiels_parameters():
    deck = sd.Deck("2 10 A", 3, 2, ["10", "2-A"])
    game = pyspiel.load_game(f"python_smackdown(deck={deck},players=3)")
    assert rules_of(game) == sd.Rules(3, on_tie="end", deck=deck)
    pyspiel.random_sim_test(game, 3, True, False)
