"""The rules of play, without branches. Read it beside `game/deal.py`, which it follows.

The rules are arrays with a row for each game, so one compiled step plays every game of a list. The
names are Pgx's. An episode is one deal, and its rewards are in stakes. The draw is made for the
player, who then declares or passes.
"""

from functools import partial
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.actions import ACTIONS, DECLARE
from smackdown_env.game.any_game import ladders_of, with_rules
from smackdown_env.game.arrays import arrays_of, facts_by_shape
from smackdown_env.game.cards import SUITS
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.observation import ANSWERING, COMBINATION_AT, DRAWN, start_of
from smackdown_env.game.rules import NOBODY
from smackdown_env.game.task import Named, Task
from smackdown_env.jax.cards import Packed, draw, holds, pack, stock_of, unpack
from smackdown_env.jax.state import State

# Folded into a key, so that one which is used again tells nothing. A user's own splits of the key
# are its folds with 0, 1, 2 and so on.
_STEPPING, _RESAMPLING = 1 << 30, 1 << 29

Tree = TypeVar("Tree")


class Deals:
    """`max_steps` is the most that a deal can take, so a `scan` of that length finishes any."""

    id, version, num_actions = State.env_id, "v0", ACTIONS

    def __init__(self, rules: Named | Task) -> None:
        self._task = task = Task.of(rules).per_deal()
        self.rules, self.num_players = task.rules, task.num_players
        self.observation_shape = (task.observation_size,)
        arrays = arrays_of(task.games)
        self._rules = arrays._replace(counts=pack(arrays.counts), needs=pack(arrays.needs))
        self._stocks = stock_of(arrays.counts)
        before_facts = start_of(task.games[0].deck, "place")
        self._facts = np.pad(facts_by_shape(task.games), [(0, 0)] * 4 + [(before_facts, 0)])
        self._places = np.arange(self.num_players, dtype=np.int32)
        self._games = len(task.games)
        self.max_steps = int(arrays.turns.max()) + self.num_players - 1

    def init(self, key: Array, game: Array | int | None = None) -> State:
        """Draw a game and a dealer, deal the hands, and draw a card for the first mover."""
        most = int(self._rules.hand_size.max())
        luck = jax.random.bits(key, (3 + most * self.num_players,), jnp.uint32)
        number = _below(luck[0], self._games) if game is None else self._checked(game)
        sizes = jnp.full(self.num_players, self._row(self._rules, number).hand_size)
        stock, hands = _deal(self._row(self._stocks, number), sizes, luck[3:])
        state = self._begun(number, _below(luck[1], self.num_players), hands, stock)
        if game is not None:  # a traced number cannot be refused, so its deal is never played
            state = state.replace(truncated=number != game)
        return tied_to(luck[0], self._shown(self._draw(state, luck[2], wanted=jnp.bool_(True))))

    def step(self, state: State, action: Array, key: Array | None = None) -> State:
        """`DECLARE` declares or calls. Any other action, or one that is masked out, is a pass."""
        if key is None or not isinstance(state, State):
            raise SmackdownError("a draw needs a key: call step(state, action, key)")
        rules, playing = self._row(self._rules, state.game), ~(state.terminated | state.truncated)
        yes = (action == int(DECLARE)) & state.legal_action_mask[DECLARE]
        answering = playing & (state._declarer != NOBODY)
        declares, passes = playing & ~answering & yes, playing & ~answering & ~yes
        following = jnp.where(state._mover + 1 < self.num_players, state._mover + 1, 0)

        draws = passes & (state._turn + 1 < rules.turns)  # the turn goes to the left
        asks = (declares & (rules.wager > 0)) | (answering & (following != state._declarer))
        ends = playing & ~(draws | asks)
        state = state.replace(
            terminated=state.terminated | ends,
            _turn=state._turn + draws,
            _mover=jnp.where(draws | asks, following, state._mover),
            _declarer=jnp.where(declares, state._mover, state._declarer),
            _folded=state._folded | (answering & ~yes & (self._places == state._mover)),
            _step_count=state._step_count + playing,
        )
        key = jax.random.fold_in(key, _STEPPING + state._step_count)
        state = self._draw(state, jax.random.bits(key, (), jnp.uint32), wanted=draws)
        return self._shown(state.replace(rewards=jnp.where(ends, self._payoffs(state), 0)))

    def observe(self, state: State, player: Array | int | None = None) -> Array:
        """What that player sees, as in every other env. With none, it is the current player."""
        return self._observe(state, state._mover if player is None else self._place(state, player))

    def resample(self, state: State, player: Array | int, key: Array) -> State:
        """A state that looks the same to `player`, with the cards that it cannot see dealt afresh.

        They are dealt evenly, whatever the others' passes suggest. Answers that are still secret
        are tossed for.
        """
        rules, mine = self._row(self._rules, state.game), self._places == self._place(state, player)
        dealing, tossing = jax.random.split(jax.random.fold_in(key, _RESAMPLING))
        over = is_over(state)
        seen = mine | (over & ~state._folded & ((~state._folded).sum() > 1))
        counts = unpack(state._hands)
        unseen = stock_of(unpack(rules.counts) - (counts * seen[:, None]).sum(axis=0))
        most = int((self._rules.hand_size + np.ceil(self._rules.turns / self.num_players)).max())
        luck = jax.random.bits(dealing, (most * self.num_players,), jnp.uint32)
        stock, dealt = _deal(unseen, counts.sum(axis=1) * ~seen, luck)
        hands = jax.tree.map(partial(jnp.where, seen), state._hands, dealt)

        def after_declarer(place: Any) -> Any:
            return (place - state._declarer - 1) % self.num_players

        answered = after_declarer(self._places) < after_declarer(state._mover)
        secret = (state._declarer != NOBODY) & answered & ~mine & ~over
        folded = jnp.where(secret, jax.random.bernoulli(tossing, shape=mine.shape), state._folded)
        return self._shown(self._holding(state.replace(_folded=folded), hands, stock))

    def _checked(self, game: Array | int) -> Array:
        if not isinstance(game, jax.core.Tracer):
            whole_number("game", np.asarray(game).tolist(), 0, self._games - 1)
        return jnp.clip(jnp.asarray(game, jnp.int32), 0, self._games - 1)

    def _place(self, state: State, player: Array | int) -> Array:
        if not isinstance(player, jax.core.Tracer):
            whole_number("player", np.asarray(player).tolist(), 0, self.num_players - 1)
        return (jnp.asarray(player, jnp.int32) - state._first) % self.num_players

    def _begun(self, game: Array, first: Array, hands: Packed, stock: Packed) -> State:
        """At the first turn, with the strengths and the public fields still to be filled in."""
        no, zero = jnp.bool_(False), jnp.int32(0)
        return State(
            current_player=first,
            observation=jnp.zeros(self.observation_shape, jnp.float32),
            legal_action_mask=jnp.zeros(ACTIONS, jnp.bool_),
            rewards=jnp.zeros(self.num_players, jnp.float32),
            terminated=no,
            truncated=no,
            game=game,
            _first=first,
            _hands=hands,
            _strengths=jnp.zeros(self.num_players, jnp.int32),
            _stock=stock,
            _turn=zero,
            _mover=zero,
            _declarer=jnp.int32(NOBODY),
            _folded=jnp.zeros(self.num_players, jnp.bool_),
            _step_count=zero,
        )

    def _draw(self, state: State, luck: Array, wanted: Array) -> State:
        stock, card = draw(state._stock, luck, wanted)
        moves = self._places == state._mover
        hands = jax.tree.map(lambda held, drawn: held + drawn * moves, state._hands, card)
        return self._holding(state, hands, stock)

    def _holding(self, state: State, hands: Packed, stock: Packed) -> State:
        """With these cards, and the strength of each hand."""
        needs = self._row(self._rules, state.game).needs
        strengths = jnp.zeros_like(state._strengths)
        for strength in range(1, len(needs.low)):
            met = holds(hands, Packed(needs.low[strength], needs.high[strength]))
            strengths = jnp.where(met, strength, strengths)
        return state.replace(_hands=hands, _strengths=strengths, _stock=stock)

    def _payoffs(self, state: State) -> Array:
        """By player, if all were to show now. It is `find_winner` and `payoffs`."""
        rules = self._row(self._rules, state.game)
        shown = jnp.where(state._folded, -1, state._strengths)
        leads = shown == shown.max()
        bet = jnp.where(state._declarer == NOBODY, 0, rules.wager)
        stakes = 1 + bet * ~state._folded + rules.penalty * (self._places == state._declarer)
        lost = jnp.where(leads, 0, stakes)
        by_place = jnp.where(leads.sum() == 1, jnp.where(leads, lost.sum(), -lost), 0)
        return jnp.asarray(by_place[self._places - state._first], jnp.float32)

    def _shown(self, state: State) -> State:
        """With the public fields filled in for the mover."""
        weakest = self._row(self._rules, state.game).weakest
        may_declare = state._strengths[state._mover] >= weakest
        mask = jnp.stack([jnp.bool_(False), may_declare, jnp.bool_(True)])
        return state.replace(
            current_player=(state._first + state._mover) % self.num_players,
            observation=self._observe(state, state._mover),
            legal_action_mask=mask | is_over(state),
        )

    def _observe(self, state: State, place: Array) -> Array:
        """The parts are added, and not joined, which is several times as fast."""
        rules, entries = self._row(self._rules, state.game), np.arange(self._facts.shape[-1])
        stage = jnp.where((state._declarer != NOBODY) & (rules.wager > 0), ANSWERING, DRAWN)
        row = jnp.ravel_multi_index(
            (rules.shape, state._turn, stage, place), self._facts.shape[:-1], "clip"
        )
        hand = Packed(state._hands.low[place], state._hands.high[place])
        plain = (
            jnp.asarray(self._facts.reshape(-1, len(entries)))[row]
            + unpack(hand, len(entries)).astype(jnp.float32) / SUITS
            + (entries == COMBINATION_AT + state._strengths[place])
        )
        if self._task.encoding == ANY_GAME:
            ladders = self._row(ladders_of(self._task.games), state.game[None])
            return jnp.asarray(with_rules(ladders, plain[None], jnp)[0])
        return jnp.asarray(plain[: self.observation_shape[0]])  # no wager, no `answering`

    def _row(self, arrays: Any, game: Array) -> Any:
        """One game's part of each array. Those of a single game are constants to the compiler."""
        row = game if self._games > 1 else np.zeros(game.shape, np.int32)
        return jax.tree.map(lambda it: jnp.asarray(it)[row], arrays)


def is_over(state: State) -> Array:
    """Pgx's `auto_reset` leaves `terminated` set on the next deal, which has had no step."""
    return state.terminated & (state._step_count > 0)


def tied_to(luck: Array, arrays: Tree) -> Tree:
    """The same values, as if each depended on `luck`. So each has a buffer of its own, which can be
    donated, and under `shard_map` each varies from device to device, as a `scan` needs."""
    return cast(Tree, jax.tree.map(lambda it: jnp.where(luck == 0, it, it), arrays))


def _deal(stock: Packed, sizes: Array, luck: Array) -> tuple[Packed, Packed]:
    """What is left of the stock, and a hand of each size. Each place has as much `luck`."""
    luck = luck.reshape(len(sizes), -1)
    wanted = np.arange(luck.shape[1]) < sizes[:, None]

    def deal(stock: Packed, luck: Array, wanted: Array, unroll: bool) -> Any:
        return lax.scan(lambda rest, it: draw(rest, *it), stock, (luck, wanted), unroll=unroll)

    # A CPU is twice as fast with a loop, and a GPU is faster without one.
    forms = {"cpu": partial(deal, unroll=False), "default": partial(deal, unroll=True)}
    given = tied_to(luck[0, 0], stock), luck.ravel(), wanted.ravel()
    stock, cards = lax.platform_dependent(*given, **forms)
    return stock, Packed(*(it.reshape(luck.shape).sum(axis=1, dtype=jnp.uint32) for it in cards))


def _below(luck: Array, count: int) -> Array:
    """From 32 random bits to a number below `count`, evenly to within `count` in 2^32."""
    return jnp.asarray(luck % jnp.uint32(count), jnp.int32)
