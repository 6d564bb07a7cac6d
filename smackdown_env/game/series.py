"""A series on the plain engine: many deals against one opponent, which both players remember."""

import numpy as np

from smackdown_env.game.cards import count_ranks
from smackdown_env.game.deal import Showdown
from smackdown_env.game.engine import Game
from smackdown_env.game.memory import Endings, Memory
from smackdown_env.game.observation import Observations
from smackdown_env.game.rules import NOBODY, Rules
from smackdown_env.game.shuffles import ChosenDeal, Shuffle, shuffled_deal
from smackdown_env.game.state import View, view_of
from smackdown_env.game.task import Task


class Series(Game):
    """Every deal has its showdown, void or not, after which the caller asks it to `go_on`."""

    def __init__(
        self, rules: Rules, rng: np.random.Generator, length: int, chosen: ChosenDeal | None = None
    ) -> None:
        self._memory = Memory(rules.deck, length, 2)
        self._past: list[tuple[View, ...]] = [(), ()]
        super().__init__(rules, rng, chosen)

    def memory_of(self, player: int) -> Observations:
        entries: Observations = self._memory.entries[player]
        return entries

    def view(self, player: int) -> View:
        place, memory = self.place_of(player), tuple(self.memory_of(player).tolist())
        return view_of(self.deal, place, self._past[player], memory, self._memory.length)

    def go_on(self) -> bool:
        """The players change places for the next deal."""
        self._remember()
        if len(self.finished) == self._memory.length:
            return False
        self._start(Shuffle(1 - self.dealer, shuffled_deal(self.rules, self._rng).cards))
        return True

    def deal_again(self) -> None:
        self._remember()
        super().deal_again()

    def _calls_for_redeal(self, showdown: Showdown) -> bool:
        return False

    def _remember(self) -> None:
        deal, deck, places = self.deal, self.rules.deck, [self.place_of(0), self.place_of(1)]
        memories = map(tuple, self._memory.entries.tolist())
        views = [view_of(deal, at, memory=it) for at, it in zip(places, memories, strict=True)]
        self._past = [(*past, view) for past, view in zip(self._past, views, strict=True)]
        shown = [deck.strongest(count_ranks(it.shown[0][1])) if it.shown else -1 for it in views]
        declarer = NOBODY if deal.declarer is None else deal.declarer
        facts = np.array([places, [declarer] * 2, [deal.turn] * 2, shown])
        self._memory.record(np.arange(2), Endings(*facts))


def new_episode(
    task: Task, rng: np.random.Generator, number: int = 0, chosen: ChosenDeal | None = None
) -> Game:
    """Of the task's game with that number."""
    rules, length = task.games[number], task.encoding.series
    return Series(rules, rng, length, chosen) if length else Game(rules, rng, chosen)
