"""The game in JAX: pure functions, which `jit`, `vmap` and `scan` take. It needs the `jax` extra.

Read it beside `game/deal.py`, which it follows. The rules are arrays with a row for each game, so
one compiled step plays every game of a list. The names are Pgx's. An episode is one deal, and its
rewards are in stakes. The draw is made for the player, who then declares or passes.
"""

import dataclasses
from typing import Any, Self

import numpy as np

from smackdown_env.game.actions import ACTIONS, DECLARE
from smackdown_env.game.any_game import ladders_of, with_rules
from smackdown_env.game.arrays import arrays_of, facts_by_shape
from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.observation import ANSWERING, COMBINATION_AT, DRAWN, start_of
from smackdown_env.game.rules import NOBODY
from smackdown_env.game.task import Named, Task

try:
    import jax
    import jax.numpy as jnp
    from jax import Array
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'smackdown_env.jax needs the jax extra: pip install ".[jax]" in a clone',
        name=error.name,
    ) from None

__all__ = ["Env", "State", "make"]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State:
    """One deal. The fields with an underscore hold hidden cards, so keep them from your agent.

    Attributes:
        current_player: who is to act. The dealer's lot decides which player has which place.
        observation, legal_action_mask: that player's. A finished deal allows every action.
        rewards: each player's, in the step that ends the deal, and else 0.
        truncated: always false.
        game: where this deal's game is in the list.
    """

    current_player: Array
    observation: Array
    legal_action_mask: Array
    rewards: Array
    terminated: Array
    truncated: Array
    game: Array
    _first: Array  # the player in place 0
    _hands: Array  # [place, rank]
    _strengths: Array  # by place
    _stock: Array  # how many of its cards are of each rank or a lower one
    _turn: Array
    _mover: Array  # a place
    _declarer: Array  # a place, or NOBODY
    _folded: Array  # by place
    _step_count: Array

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)


def make(rules: Named = "classic", **house_rules: Any) -> "Env":
    """For a `Rules`, a preset's name or a list of games. Any field of `Rules` may follow."""
    return Env(Task.of(rules, house_rules))


class Env:
    """`max_steps` is the most that a deal can take, so a `scan` of that length finishes any."""

    num_actions = ACTIONS

    def __init__(self, rules: Named | Task) -> None:
        self._task = task = Task.of(rules).per_deal()
        self.rules, self.num_players = task.rules, task.num_players
        self.observation_shape = (task.observation_size,)
        self._arrays, self._facts = arrays_of(task.games), facts_by_shape(task.games)
        self._places = np.arange(self.num_players, dtype=np.int32)
        self.max_steps = int(self._arrays.turns.max()) + self.num_players - 1
        self._games = len(self._arrays.turns)
        self._full_stocks = self._arrays.counts.cumsum(axis=1, dtype=np.int32)

    def init(self, key: Array) -> State:
        """Draw a game and a dealer, deal the hands, and draw a card for the first mover."""
        most = int(self._arrays.hand_size.max())
        luck = jax.random.bits(key, (3 + most * self.num_players,), jnp.uint32)
        game, first = _below(luck[0], self._games), _below(luck[1], self.num_players)
        rules = self._row(self._arrays, game)
        stock, hands = self._row(self._full_stocks, game), []
        in_hand = np.arange(most, dtype=np.int32)
        left = stock[-1] - rules.hand_size * self._places[:, None] - in_hand  # before each card
        dealt = in_hand < rules.hand_size  # a game of the list may deal fewer
        for indices in _index(luck[3:].reshape(left.shape), left, dealt):
            before = stock
            for index in indices:
                stock = _without(stock, index)
            hands.append(_counts(before - stock))
        no, zero = jnp.bool_(False), jnp.int32(0)
        state = State(
            current_player=first,
            observation=jnp.zeros(self.observation_shape, jnp.float32),
            legal_action_mask=jnp.zeros(ACTIONS, jnp.bool_),
            rewards=jnp.zeros(self.num_players, jnp.float32),
            terminated=no,
            truncated=no,
            game=game,
            _first=first,
            _hands=jnp.stack(hands),
            _strengths=jnp.zeros(self.num_players, jnp.int32),
            _stock=stock,
            _turn=zero,
            _mover=zero,
            _declarer=jnp.int32(NOBODY),
            _folded=jnp.zeros(self.num_players, jnp.bool_),
            _step_count=zero,
        )
        return self._shown(self._draw(state, luck[2], wanted=True))

    def step(self, state: State, action: Array, key: Array) -> State:
        """`DECLARE` declares or calls. Any other action, or one that is masked out, is a pass."""
        rules, playing = self._row(self._arrays, state.game), ~state.terminated
        yes = (action == int(DECLARE)) & state.legal_action_mask[DECLARE]
        answering = playing & (state._declarer != NOBODY)
        declares, passes = playing & ~answering & yes, playing & ~answering & ~yes
        following = jnp.where(state._mover + 1 < self.num_players, state._mover + 1, 0)

        draws = passes & (state._turn + 1 < rules.turns)  # the turn goes to the left
        asks = (declares & (rules.wager > 0)) | (answering & (following != state._declarer))
        state = state.replace(
            terminated=~(draws | asks),
            _turn=state._turn + draws,
            _mover=jnp.where(draws | asks, following, state._mover),
            _declarer=jnp.where(declares, state._mover, state._declarer),
            _folded=state._folded | (answering & ~yes & (self._places == state._mover)),
            _step_count=state._step_count + playing,
        )
        state = self._draw(state, jax.random.bits(key, (), jnp.uint32), wanted=draws)
        rewards = jnp.where(playing & state.terminated, self._payoffs(state), 0)
        return self._shown(state.replace(rewards=rewards))

    def observe(self, state: State, player: Array | int) -> Array:
        """What that player sees, as in every other env."""
        place = (jnp.asarray(player, jnp.int32) - state._first) % self.num_players
        return self._observe(state, place)

    def _draw(self, state: State, luck: Array, wanted: Array | bool) -> State:
        stock = _without(state._stock, _index(luck, state._stock[-1], wanted))
        card = _counts(state._stock - stock)
        hands = state._hands + card * (self._places == state._mover)[:, None]
        needs = self._row(self._arrays, state.game).needs
        holds = (hands[:, None] >= needs).all(axis=2)  # [place, strength]
        strengths = (holds * jnp.arange(len(needs), dtype=jnp.int32)).max(axis=1)
        return state.replace(_hands=hands, _strengths=strengths, _stock=stock)

    def _payoffs(self, state: State) -> Array:
        """By player, if all were to show now. It is `find_winner` and `payoffs`."""
        rules = self._row(self._arrays, state.game)
        shown = jnp.where(state._folded, -1, state._strengths)
        leads = shown == shown.max()
        bet = jnp.where(state._declarer == NOBODY, 0, rules.wager)
        stakes = 1 + bet * ~state._folded + rules.penalty * (self._places == state._declarer)
        lost = jnp.where(leads, 0, stakes)
        by_place = jnp.where(leads.sum() == 1, jnp.where(leads, lost.sum(), -lost), 0)
        return jnp.asarray(by_place[self._places - state._first], jnp.float32)

    def _shown(self, state: State) -> State:
        """With the public fields filled in for the mover."""
        weakest = self._row(self._arrays, state.game).weakest
        may_declare = state._strengths[state._mover] >= weakest
        mask = jnp.stack([jnp.bool_(False), may_declare, jnp.bool_(True)])
        return state.replace(
            current_player=(state._first + state._mover) % self.num_players,
            observation=self._observe(state, state._mover),
            legal_action_mask=mask | state.terminated,
        )

    def _observe(self, state: State, place: Array) -> Array:
        rules, deck = self._row(self._arrays, state.game), self._task.games[0].deck
        stage = jnp.where((state._declarer != NOBODY) & (rules.wager > 0), ANSWERING, DRAWN)
        strengths = np.arange(start_of(deck, "place") - COMBINATION_AT)
        parts = [
            state._hands[place].astype(jnp.float32) / SUITS,
            state._strengths[place] == strengths,
            jnp.asarray(self._facts)[rules.shape, state._turn, stage, place],
        ]
        plain = jnp.concatenate(parts, dtype=jnp.float32)
        if self._task.encoding == ANY_GAME:
            ladders = self._row(ladders_of(self._task.games), state.game[None])
            return jnp.asarray(with_rules(ladders, plain[None], jnp)[0])
        return plain[: self.observation_shape[0]]  # with no wager, there is no `answering`

    def _row(self, arrays: Any, game: Array) -> Any:
        """One game's part of each array. Those of a single game are constants to the compiler."""
        row = game if self._games > 1 else np.zeros(game.shape, np.int32)
        return jax.tree.map(lambda it: jnp.asarray(it)[row], arrays)


def _below(luck: Array, count: Array | int) -> Array:
    """From 32 random bits to a number below `count`, evenly to within `count` in 2^32."""
    return (luck % jnp.asarray(count, jnp.uint32)).astype(jnp.int32)


def _index(luck: Array, cards: Array, wanted: Array | bool) -> Array:
    """Of a random one of so many `cards`; or if none is `wanted`, a number past them all."""
    return jnp.where(wanted, _below(luck, jnp.maximum(cards, 1)), RANKS * SUITS)


def _without(stock: Array, index: Array) -> Array:
    """That card's rank is the first whose running total is over `index`, so the totals from there
    fall by one. No shuffle is needed, and no sort."""
    return stock - (stock > index)


def _counts(totals: Array) -> Array:
    return jnp.diff(totals, prepend=jnp.int32(0))
