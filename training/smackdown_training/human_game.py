"""A person's deals against agents, one after another. Both the terminal and the page show it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import DECLARE, DRAW, PASS, Action
from smackdown_env.game.cards import RANK_NAMES, format_cards
from smackdown_env.game.engine import Game
from smackdown_env.game.rules import Rules, per_deal
from smackdown_env.game.series import Recollection
from smackdown_env.game.shuffles import seeded
from smackdown_env.game.words import verbs
from smackdown_env.policies.actor import is_actor, kept_apart, reset_actors
from smackdown_env.policies.policy import PlainPolicy, seated
from smackdown_env.policies.seating import move_of
from smackdown_env.render.scene import Scene, look_at
from smackdown_env.solver import Explanation, explain

YOU = 0


class Position(NamedTuple):
    """All that you know when you choose."""

    hand: str
    place: int
    declarer: int | None

    def explained(
        self,
        rules: Rules,
        policy: PlainPolicy,
        against: Sequence[PlainPolicy],
        equilibrium: bool = False,
    ) -> Explanation:
        """`against` has the other seats' policies, clockwise from your left."""
        hand, place, declarer = self
        return explain(
            rules, policy, hand, place, against, declarer=declarer, equilibrium=equilibrium
        )


class HumanGame:
    """It plays on until you have a choice or the deal is over. Your forced moves are made for you.

    Attributes:
        policies: the other seats' agents as they stand in this deal. One for series remembers the
            deals before it.
        events: what you have seen happen in this deal, in sentences.
        choices: what you have chosen in it, and where.
        totals: each player's stakes over the `deals` that have ended.
    """

    def __init__(
        self, rules: Rules, opponents: Sequence[tuple[str, Any]], seed: int | None = None
    ) -> None:
        self.rules = per_deal(rules)
        self._agents: list[Any] = [
            it if is_actor(it) else seated(it, self.rules, remembering=len(opponents) == 1)
            for it in kept_apart([agent for _, agent in opponents])
        ]
        self.names = ["You"]
        for seat, (name, _) in enumerate(opponents, start=1):
            short = name if len(name) <= 20 else f"...{name[-17:]}"
            self.names.append(short if len(opponents) == 1 else f"{seat}:{short}")
        self._cards_rng, self._choices_rng = seeded(seed).spawn(2)
        self._begin()

    def _begin(self) -> None:
        self.deals, self.totals = 0, [0.0] * self.rules.num_players
        series = getattr(self._agents[0], "series", None) if self.rules.num_players == 2 else None
        self._recollection = Recollection(series) if series else None
        self.deal()

    def deal(self) -> None:
        self._game = Game(self.rules, self._cards_rng)
        reset_actors(self._agents)
        self.policies: list[Any] = self._agents
        if kept := self._recollection:
            self.policies = [self._agents[0].recalling(kept.past[1], kept.memory.entries[1])]
        self.events: list[str] = []
        self.choices: list[tuple[Position, Action]] = []
        self._play_on()

    def begin_with_a_choice(self) -> None:
        """Shuffle the first deal again, for as long as it ends before you have chosen anything."""
        while self.position is None:
            self._begin()

    @property
    def position(self) -> Position | None:
        """None once the deal is over."""
        state, place = self._game.state, self._game.place_of(YOU)
        if state.is_terminal:
            return None
        return Position(format_cards(state.hand(place)), place, state.declarer)

    @property
    def scene(self) -> Scene:
        return look_at(self._game.state, YOU, self.names, self._game.dealer)

    @property
    def payoffs(self) -> list[float] | None:
        return self._game.showdown.payoffs if self._game.showdown else None

    def move(self, action: Action) -> None:
        if (position := self.position) is None or action not in (DECLARE, PASS):
            raise SmackdownError("that move cannot be made now")
        self.choices.append((position, action))
        words = verbs(position.declarer is not None)
        self.events.append(f"You {words[action == PASS]}.")
        self._game.play(action)
        self._play_on()

    def _play_on(self) -> None:
        game = self._game
        while not game.showdown:
            mover, answering = game.mover, game.state.declarer is not None
            if not answering:
                card = RANK_NAMES[game.stock[0]]
                game.play(DRAW)
                if mover == YOU:
                    rest = "" if game.has_choice else ", hold no combination, and pass"
                    self.events.append(f"You draw {card}{rest}.")
            if mover == YOU and game.has_choice:
                return
            move = PASS
            if game.has_choice:
                move = move_of(self.policies[mover - 1], game, self._choices_rng)
            # A forced pass must read the same as a chosen one, and an answer stays secret.
            if mover != YOU and not answering:
                verb = "declares" if move == DECLARE else "passes"
                self.events.append(f"{self.names[mover]} draws and {verb}.")
            game.play(move)
        for place, answer in game.state.answers.items():
            if (player := game.player_in(place)) != YOU:
                self.events.append(
                    f"{self.names[player]} {'calls' if answer == DECLARE else 'folds'}."
                )
        if self._recollection:
            self._recollection.add(game.deal, [game.place_of(0), game.place_of(1)])
        self.deals += 1
        self.totals = [a + b for a, b in zip(self.totals, game.showdown.payoffs, strict=True)]
