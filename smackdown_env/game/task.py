"""A task: the games that episodes are drawn from, and the encoding of their observations.

Each public function makes one from what the user gave, with `Task.of`, and passes that on. One
game is a list of one, so what lies below loops over `games`, and asks `encoding` for observations.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from smackdown_env.errors import SmackdownError
from smackdown_env.game.encodings import ANY_GAME, Encoding, WithMemory, one_games_encoding, size_of
from smackdown_env.game.lists import GameList
from smackdown_env.game.naming import describe_game, describe_rules
from smackdown_env.game.rules import Rules, is_list_name, per_deal, resolve_rules, same_game

Named = Rules | str | Sequence[Rules | str]
"""One game or a list, as a user gives it."""

IN_STAKES = {"stake": 1.0, "on_tie": "end"}
"""The house rules under which a reward is one deal's payoff, in stakes."""


@dataclass(frozen=True)
class Task:
    games: GameList
    encoding: Encoding

    @staticmethod
    def of(given: Any, house_rules: Mapping[str, Any] = {}, series: int | None = None) -> "Task":
        """From a game, a list, the data that `to_data` gives for either, or another task."""
        if isinstance(given, Task):
            if not house_rules and series is None:
                return given
            given, series = given.rules, given.encoding.series if series is None else series
        if isinstance(given, Mapping) and "games" in given:
            stored = dict(given)
            given, house_rules = stored.pop("games"), {**stored, **house_rules}
        if not isinstance(given, Sequence) or (isinstance(given, str) and not is_list_name(given)):
            rules, encoding = resolve_rules(given, **house_rules), one_games_encoding(series)
            encoding.check(rules)
            return Task(GameList([rules]), encoding)
        if series is not None:
            raise SmackdownError(
                "a series is of one game, not of a list: its memory describes how one opponent "
                "plays with one ladder"
            )
        games = GameList.of(given, house_rules)
        games.check_shapes(ANY_GAME.check)
        return Task(games, ANY_GAME)

    @property
    def game(self) -> Rules | None:
        """The one game that its observations are of. For a list, even of one, it is None."""
        return None if self.encoding == ANY_GAME else self.games[0]

    @property
    def rules(self) -> Rules | GameList:
        """As the user gave them, which is how an env or a learner shows them."""
        return self.game or self.games

    @property
    def num_players(self) -> int:
        return self.games.num_players

    @property
    def observation_size(self) -> int:
        return self.encoding.size(self.games[0])

    def in_stakes(self) -> "Task":
        if all(per_deal(it) is it for it in self.games.shapes):
            return self
        return Task.of(self, IN_STAKES)

    def per_deal(self) -> "Task":
        """The same, with one deal to an episode, and so with nothing to remember."""
        return Task.of(self.in_stakes().rules)

    def info(self, game: Any) -> dict[str, Any]:
        """What an env's info says of an episode's game: for a list, where it is in that."""
        return {} if self.game else {"game": game}

    def number_of(self, asked: Any, of_a_state: Rules | None) -> int:
        """Which game a reset's options choose: that which they ask for, or else their state's."""
        if self.game:
            if asked is not None and not same_game(resolve_rules(asked), self.game):
                raise SmackdownError(
                    f"reset() cannot change the rules from {self.title}: to choose among several "
                    "games, make the env with a list of them"
                )
            return 0
        if (asked := of_a_state if asked is None else asked) is None and len(self.games) > 1:
            raise SmackdownError("a chosen deal is of one game of the list: add the option 'rules'")
        return 0 if asked is None else self.games.number_of(asked)

    @property
    def title(self) -> str:
        """For a report, with every house rule that was changed."""
        return describe_rules(self.game) if self.game else str(self.games)

    def __str__(self) -> str:
        """For a message, with only those that change how a deal is played."""
        return describe_game(self.game) if self.game else str(self.games)


def observation_size(rules: Named, series: int | None = None) -> int:
    """27, or with a wager 28. Each combination past seven adds 1, and a `series` adds 31. Every
    list of games has one size, which is larger."""
    return size_of(observation_layout(rules, series))


def observation_layout(rules: Named, series: int | None = None) -> Mapping[str, slice]:
    """Where each named part lies: `observations[..., layout["round"]]`."""
    task = Task.of(rules)
    return (WithMemory(series) if series and task.game else task.encoding).layout(task.games[0])
