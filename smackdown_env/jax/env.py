"""The env that users hold: the rules of `deal.py`, and its ways to the rest of the library."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.actions import DECLARE, DRAW, PASS
from smackdown_env.game.cards import count_ranks, list_cards
from smackdown_env.game.deal import CHANCE
from smackdown_env.game.histories import all_passing
from smackdown_env.game.naming import describe_game
from smackdown_env.game.rules import NOBODY, per_deal, same_game
from smackdown_env.game.state import State as PlainState
from smackdown_env.game.state import replayed
from smackdown_env.game.task import Named, Task
from smackdown_env.jax.cards import pack, stock_of, unpack
from smackdown_env.jax.deal import Deals, is_over, tied_to
from smackdown_env.jax.solo import GymnaxEnv, Solo, SoloState
from smackdown_env.jax.state import State


def make(rules: Named = "classic", **house_rules: Any) -> "Env":
    """For a `Rules`, a preset's name or a list of games. Any field of `Rules` may follow."""
    return Env(Task.of(rules, house_rules))


class Env(Deals):
    def against(self, opponent: Any) -> GymnaxEnv:
        """An env for one learner, with gymnax's interface. Its `pgx` has Pgx's.

        `opponent` is a JAX function from one observation and its mask to probabilities, any of our
        agents, or a list with one for each other seat.
        """
        return GymnaxEnv(Solo(self, opponent))

    def to_state(self, state: State | SoloState) -> PlainState:
        """One deal as an `sd.State`, in which players are numbered by place. The order of each
        hand's cards is not kept, so they come lowest first."""
        state = state._deal if isinstance(state, SoloState) else state
        if not isinstance(state, State) or isinstance(state.game, jax.core.Tracer):
            raise SmackdownError("to_state takes a state from init or step, outside of jit")
        if state.game.ndim:
            raise SmackdownError(
                "to_state takes one deal, not a batch: jax.tree.map(lambda it: it[0], states)"
            )
        rules, players = self._task.games[int(state.game)], self.num_players
        moves = all_passing(rules, list(map(list_cards, unpack(state._hands).tolist())))
        if (declarer := int(state._declarer)) == NOBODY:
            return replayed(rules, moves + [PASS] * bool(is_over(state)))
        answerers = range(declarer + 1, declarer + int(state._step_count - state._turn))
        answers = [PASS if state._folded[at % players] else DECLARE for at in answerers]
        return replayed(rules, [*moves, DECLARE, *answers])

    def from_state(self, state: PlainState, key: Array | None = None) -> State:
        """The other way, with player 0 in place 0. If a card is still to come before the next
        choice, `key` draws it."""
        if not isinstance(state, PlainState):
            raise SmackdownError(f"from_state takes an sd.State, not {shown(state)}")
        if self._task.game and not same_game(state.rules, self._task.game):
            raise SmackdownError(f"the state is of {describe_game(state.rules)}, not {self._task}")
        game, state = self._task.number_of(None, per_deal(state.rules)), _drawn(state, key)
        counts = jnp.array([count_ranks(state.hand(at)) for at in range(self.num_players)])
        hands, stock = pack(counts), stock_of(jnp.array(state.rules.deck.counts) - counts.sum(0))
        turn = jnp.int32(state.turn)
        begun = self._begun(jnp.int32(game), jnp.int32(0), hands, stock)
        begun = begun.replace(_turn=turn, _mover=turn % self.num_players, _step_count=turn)
        result = self._shown(self._holding(begun, hands, stock))
        since_the_last_card = state.history[state.rules.dealt + 3 * state.turn + 2 :]
        for action in since_the_last_card:
            result = self.step(result, jnp.int32(action), jax.random.key(0))  # which draws no card
        return tied_to(turn, result)


def _drawn(state: PlainState, key: Array | None) -> PlainState:
    """At the next choice."""
    while state.current_player == CHANCE or state.legal_actions() == [DRAW]:
        if key is None:
            raise SmackdownError("a draw needs a key: call from_state(state, key)")
        if state.current_player != CHANCE:
            state = state.apply(DRAW)
        key, drawing = jax.random.split(key)
        ranks, chances = np.transpose(state.chance_outcomes())
        state = state.apply(int(jax.random.choice(drawing, ranks, p=chances)))
    return state
