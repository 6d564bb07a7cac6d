"""An agent that has a policy of its own for each game."""

from collections.abc import Callable
from typing import Any

from smackdown_env.errors import SmackdownError
from smackdown_env.game.observation import Observations
from smackdown_env.game.rules import Rules, per_deal
from smackdown_env.policies.border import Chances
from smackdown_env.policies.policy import PlainPolicy, as_plain_policy


class MadeForEach(PlainPolicy):
    """An agent that is made for one game at a time, such as `nash`, when it first meets each.

    `check` quickly refuses rules that `make` would.
    """

    def __init__(self, make: Callable[[Rules], Any], check: Callable[[Rules], object]) -> None:
        self._make, self._check = make, check
        self.made: dict[Rules, PlainPolicy] = {}

    def at(self, rules: Rules) -> PlainPolicy:
        if (game := per_deal(rules)) not in self.made:
            self.made[game] = as_plain_policy(self._make(game)).named(self.name)
        return self.made[game]

    def check_plays(self, rules: Rules) -> None:
        self._check(rules)

    def declaring(self, observations: Observations) -> Chances:
        raise SmackdownError(f"{self.name} is made for each game: load it with the rules in play")
