"""OpenSpiel's Deep CFR on one round of `bluff`, graded by our solver. It needs dm-tree."""

import sys

import numpy as np
import pyspiel
import torch
from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver

from smackdown_env.openspiel import from_openspiel, rules_of
from smackdown_env.solver import exploitability, symmetrised

np.random.seed(0)  # noqa: NPY002 (OpenSpiel samples with the global generator)
torch.manual_seed(0)
game = pyspiel.load_game(
    "python_smackdown", {"rules": "bluff", "max_rounds": 1, "perfect_recall": False}
)
solver = DeepCFRSolver(
    game,
    policy_network_layers=(32,),
    advantage_network_layers=(32,),
    num_iterations=int(sys.argv[1]) if sys.argv[1:] else 20,
    num_traversals=150,
    learning_rate=0.01,
    batch_size_advantage=128,
    batch_size_strategy=256,
    memory_capacity=100_000,
    policy_network_train_steps=300,
    advantage_network_train_steps=60,
)
solver.solve()

# Sorting the ranks first makes a policy of its own, with far fewer hands to ask about.
policy = symmetrised(from_openspiel(game, solver))
print("exploitability, symmetrised:", exploitability(rules_of(game), policy).upper)
