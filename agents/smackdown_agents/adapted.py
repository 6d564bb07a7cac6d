"""`adapted:AGENT`: a policy at a game that it cannot play, with its gaps filled by fixed rules."""

import numpy as np

from smackdown_env.errors import SmackdownError
from smackdown_env.game.observation import COMBINATION_AT, Observations, is_answering, start_of
from smackdown_env.game.rules import Rules, same_game
from smackdown_env.policies.border import Chances
from smackdown_env.policies.policy import PlainPolicy, Wrapping


class Adapted(Wrapping):
    """A policy that knows no wager never bluffs, and calls with any combination. One that expects
    a wager declares as it would bet. A table's own defaults cover a longer or larger game.

    A user's own policy must say which game it knows, in its attribute `made_for`.
    """

    def __init__(self, policy: PlainPolicy, rules: Rules) -> None:
        if (own := policy.own_game(rules)) is None:
            raise SmackdownError(
                f"adapted:{policy.name} needs to know which game that agent plays: give the "
                "policy an attribute such as made_for = 'trap'"
            )
        policy.check_deck(own.deck, rules)
        super().__init__(policy.at(own))
        self.name, self.made_for = f"adapted:{policy.name}", rules
        self._rules, self._knows_wagers = rules, bool(own.wager)

    def at(self, rules: Rules) -> PlainPolicy:
        return self if same_game(rules, self._rules) else Adapted(self.policy, rules)

    def own_game(self, rules: Rules) -> Rules | None:
        return self._rules

    def declaring(self, observations: Observations) -> Chances:
        if self._knows_wagers == bool(self._rules.wager):
            return self.policy.ask(observations)
        deck = self._rules.deck
        answering_at = start_of(deck, "answering")
        if self._knows_wagers:
            return self.policy.ask(np.insert(observations, answering_at, 0, axis=1))
        holds = observations[:, COMBINATION_AT] == 0
        chances, own_turn = holds.astype(np.float64), holds & ~is_answering(deck, observations)
        chances[own_turn] = self.policy.ask(np.delete(observations[own_turn], answering_at, axis=1))
        return np.asarray(chances)
