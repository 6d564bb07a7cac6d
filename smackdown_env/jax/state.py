"""The state of a deal, as a pytree with Pgx's fields."""

import dataclasses
from contextlib import suppress
from typing import Any, Self

import jax
import numpy as np
from jax import Array

from smackdown_env.errors import SmackdownError
from smackdown_env.jax.cards import Packed, pack, stock_of


@dataclasses.dataclass(frozen=True)
class PublicState:
    """What an agent may read.

    Attributes:
        current_player: who is to act. The dealer's lot decides which player has which place.
        observation, legal_action_mask: that player's. A finished deal allows every action.
        rewards: each player's, in the step that ends the deal, and else 0.
        truncated: false, unless a wrapper of yours sets it. The deal then stays as it is.
        game: where this deal's game is in the list.
    """

    current_player: Array
    observation: Array
    legal_action_mask: Array
    rewards: Array
    terminated: Array
    truncated: Array
    game: Array

    env_id = "smackdown"

    def replace(self, **changes: Any) -> Self:
        if "game" in changes:
            raise SmackdownError("a deal's cards are of its game: use env.init(key, game=...)")
        return dataclasses.replace(self, **changes)


@dataclasses.dataclass(frozen=True)
class State(PublicState):
    """One deal. The fields with an underscore hold hidden cards, so keep them from your agent."""

    _first: Array  # the player in place 0
    _hands: Packed  # by place
    _strengths: Array  # by place
    _stock: Packed
    _turn: Array
    _mover: Array  # a place
    _declarer: Array  # a place, or NOBODY
    _folded: Array  # by place
    _step_count: Array

    def __setstate__(self, stored: dict[str, Any]) -> None:
        """A pickle may hold the hands as counts, and the stock as their running totals."""
        if not isinstance(stored["_hands"], Packed):
            counts = np.diff(stored["_stock"], prepend=0)
            packed = {"_hands": pack(stored["_hands"]), "_stock": stock_of(counts)}
            stored |= jax.tree.map(jax.numpy.asarray, packed)
        vars(self).update(stored)


def register(kind: type[PublicState]) -> None:
    """With JAX, and with Flax's serialisation if Flax is installed."""
    jax.tree_util.register_dataclass(kind)
    with suppress(ImportError):
        from flax import serialization

        def read(target: PublicState, stored: dict[str, Any]) -> PublicState:
            return kind(**serialization.from_state_dict(vars(target), stored))

        serialization.register_serialization_state(
            kind, lambda it: serialization.to_state_dict(vars(it)), read
        )


register(State)
