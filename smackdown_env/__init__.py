"""The card game "Laying the Smackdown" as a reinforcement-learning environment."""

import gymnasium
import pettingzoo

from smackdown_env import old_paths  # noqa: F401 (for stored pickles)
from smackdown_env.envs.aec import env
from smackdown_env.envs.parallel import parallel_env
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import Action
from smackdown_env.game.choices import decision_observations
from smackdown_env.game.combinations import Combination
from smackdown_env.game.deal import CHANCE
from smackdown_env.game.deck import Deck
from smackdown_env.game.observation import OBSERVATION_LAYOUT, OBSERVATION_SIZE
from smackdown_env.game.rules import Rules, best_combination, games
from smackdown_env.game.state import State, View
from smackdown_env.game.task import observation_layout, observation_size
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.policy import Policy
from smackdown_env.policies.seating import Pool
from smackdown_env.record import Record

__version__ = "0.5.0"

__all__ = [
    "CHANCE",
    "OBSERVATION_LAYOUT",
    "OBSERVATION_SIZE",
    "Action",
    "Actor",
    "Combination",
    "Deck",
    "Policy",
    "Pool",
    "Record",
    "Rules",
    "SmackdownError",
    "State",
    "View",
    "best_combination",
    "decision_observations",
    "env",
    "games",
    "observation_layout",
    "observation_size",
    "parallel_env",
]

gymnasium.register(
    "Smackdown-v0",
    entry_point="smackdown_env.envs.single:SmackdownEnv",
    vector_entry_point="smackdown_env.envs.vector:SmackdownVectorEnv",
)
if hasattr(pettingzoo, "register"):  # from PettingZoo 1.27
    pettingzoo.register("aec", "smackdown/smackdown-v0", "smackdown_env:env")
    pettingzoo.register("parallel", "smackdown/smackdown-v0", "smackdown_env:parallel_env")
