"""A person's deals against agents, one after another. Both the terminal and the page show it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import DECLARE, PASS, Action
from smackdown_env.game.cards import RANK_NAMES, format_cards
from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.encodings import OWN
from smackdown_env.game.histories import turns_of
from smackdown_env.game.lists import GameList
from smackdown_env.game.rules import Rules, per_deal
from smackdown_env.game.series import new_episode
from smackdown_env.game.shuffles import seeded
from smackdown_env.game.task import Task
from smackdown_env.policies.actor import is_actor, kept_apart, reset_actors
from smackdown_env.policies.binding import ready_for
from smackdown_env.policies.policy import PlainPolicy, for_single_deals
from smackdown_env.policies.seating import seat_of
from smackdown_env.render.scene import Scene, look_at
from smackdown_env.solver import Explanation, explain

YOU = 0


class Position(NamedTuple):
    """All that you know when you choose."""

    hand: str
    place: int
    declarer: int | None

    def explained(
        self, rules: Rules, policy: PlainPolicy, against: Sequence[PlainPolicy], **options: Any
    ) -> Explanation:
        """`against` has the other seats' policies, clockwise from your left."""
        options = {"declarer": self.declarer, "equilibrium": False} | options
        return explain(rules, policy, self.hand, self.place, against, **options)


class HumanGame:
    """It plays on until you have a choice or the deal is over. Your forced moves are made for you.

    Attributes:
        policies: the other seats' agents as they stand in this deal. One with a memory recalls the
            deals before it.
        choices: what you have chosen in this deal, and where.
        totals: each player's stakes over the `deals` that have ended.
    """

    def __init__(
        self, rules: Rules, opponents: Sequence[tuple[str, Any]], seed: int | None = None
    ) -> None:
        self.rules = per_deal(rules)
        self._agents = [self._seated(it) for it in kept_apart([agent for _, agent in opponents])]
        self.names = ["You"]
        for seat, (name, _) in enumerate(opponents, start=1):
            short = name if len(name) <= 20 else f"...{name[-17:]}"
            self.names.append(short if len(opponents) == 1 else f"{seat}:{short}")
        self._cards_rng, self._choices_rng = seeded(seed).spawn(2)
        self._begin()

    def _seated(self, agent: Any) -> Any:
        """A memory is of one opponent, so it is off at a larger table."""
        if is_actor(agent):
            return agent
        ready = ready_for(agent, Task.of(self.rules))
        return ready if self.rules.num_players == 2 else for_single_deals(ready)

    def _begin(self) -> None:
        self.deals, self.totals = 0, [0.0] * self.rules.num_players
        encoding = OWN if is_actor(first := self._agents[0]) else first.encoding
        self._game = new_episode(Task(GameList([self.rules]), encoding), self._cards_rng)
        self._sit_down()

    def deal(self) -> None:
        self._game.deal_again()
        self._sit_down()

    def _sit_down(self) -> None:
        reset_actors(self._agents, self._choices_rng)
        self.policies: list[Any] = self._agents
        if (memory := self._game.memory_of(1)) is not None:
            self.policies = [self._agents[0].recalling(self._game.view(1).past, memory)]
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
    def combination(self) -> AnyCombination:
        """Your best."""
        return self._game.state.view(self._game.place_of(YOU)).combination

    @property
    def events(self) -> list[str]:
        """What you have seen happen in this deal, in sentences. Another player's forced pass reads
        the same as a chosen one, and its answer stays secret until the end."""
        game, events = self._game, []
        chosen = {len(it.hand.split()) for it, _ in self.choices if it.declarer is None}
        for turn, (card, action) in enumerate(turns_of(self.rules, game.deal.history)):
            player = game.player_in(turn)
            size = self.rules.deck.hand_size + 1 + turn // len(self.names)
            if player != YOU:
                verb = "declares" if action == DECLARE else "passes"
                events.append(f"{self.names[player]} draws and {verb}.")
            elif action is not None and size not in chosen:
                events.append(f"You draw {RANK_NAMES[card]}, hold no combination, and pass.")
            else:
                events.append(f"You draw {RANK_NAMES[card]}.")
                if action is not None:
                    events.append("You declare." if action == DECLARE else "You pass.")
        for place, answer in game.deal.answers.items() if game.showdown else ():
            player, verb = game.player_in(place), "call" if answer == DECLARE else "fold"
            events.append(f"You {verb}." if player == YOU else f"{self.names[player]} {verb}s.")
        return events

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
        self._game.play(action)
        self._play_on()

    def _play_on(self) -> None:
        game = self._game
        seats = [None, *(seat_of(agent, self._choices_rng) for agent in self.policies)]
        if game.play_until_asked(seats):
            return
        assert game.showdown is not None
        self.deals += 1
        self.totals = [a + b for a, b in zip(self.totals, game.showdown.payoffs, strict=True)]
