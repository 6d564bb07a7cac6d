"""OpenSpiel's information-set Monte Carlo tree search, playing one of our agents."""

import sys

import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts

from smackdown_agents import load
from smackdown_env.openspiel import to_openspiel

DEALS = int(sys.argv[1]) if sys.argv[1:] else 400
game = pyspiel.load_game("python_smackdown", {"rules": "bluff"})
rng = np.random.RandomState(0)
searcher = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 4.0, 40, random_state=rng)
searcher.set_resampler(lambda state, player: state.resample_from_infostate(player, rng.rand))
agent = to_openspiel(game, load("threshold:Q-K"))

returns = []
for deal in range(DEALS):
    place, state = deal % 2, game.new_initial_state()
    while not state.is_terminal():
        if state.current_player() == place:
            state.apply_action(searcher.step(state))
            continue
        by_chance = state.is_chance_node()
        offered = dict(state.chance_outcomes()) if by_chance else agent.action_probabilities(state)
        state.apply_action(rng.choice(list(offered), p=list(offered.values())))
    returns.append(state.returns()[place])

print("stakes per deal that the search wins from threshold:Q-K:", np.mean(returns))
