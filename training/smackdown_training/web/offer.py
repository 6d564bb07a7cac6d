"""The games and the agents on offer. The browser can only pick among these, by key."""

import dataclasses
import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from smackdown_agents.scripted import SCRIPTED, thresholds
from smackdown_agents.specs import PRETRAINED, SOLVED, load, load_agent, needs_rules
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.cards import RANK_NAMES
from smackdown_env.game.combinations import Combination
from smackdown_env.game.observation import assorted_choices
from smackdown_env.game.rules import (
    MAX_PLAYERS,
    PRESETS,
    Rules,
    describe_game,
    per_deal,
    resolve_rules,
    same_game,
)
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.policy import (
    PlainPolicy,
    as_plain_policy,
    in_a_first_deal,
    other_rules_note,
)
from smackdown_env.policies.seating import Pool, for_each_seat
from smackdown_env.solver.equilibria.nash import quick_equilibrium, tolerance_for
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_env.solver.limits import why_no_bayes, why_no_quick_equilibrium
from smackdown_training.web.jobs import Job

NASH, BAYES = "nash", "bayes"
_IN_WORDS = {
    "random": "tosses a coin at every choice",
    "eager": "declares and calls whenever it may",
    "never": "always passes, and always folds",
    NASH: "plays the equilibrium, which nobody can beat in the long run",
    BAYES: "learns your habits from deal to deal, by matching them to a dozen styles that it knows",
} | {
    key: f"declares and calls with {key.partition(':')[2]} or better" for key in thresholds(Rules())
}


class Offer:
    def __init__(self, specs: Sequence[str]) -> None:
        built_in = [*SCRIPTED, *thresholds(Rules()), *PRETRAINED]
        own = [
            spec
            for spec in dict.fromkeys(specs)
            if spec.strip().lower() not in [*built_in, NASH, BAYES]
        ]
        self.names = {f"own-{at}": spec for at, spec in enumerate(own, start=1)}
        self.names |= {name: name for name in built_in}
        stored = {key: spec for key, spec in self.names.items() if not needs_rules(spec)}
        self._agents = {key: load_agent(spec, None) for key, spec in stored.items()}
        for agent in self._agents.values():
            if is_actor(agent.policy):
                raise SmackdownError(
                    "the page's hints and figures need policies: meet an actor with "
                    "`smackdown play`, and grade it with `smackdown evaluate AGENT --choices N`"
                )
        self.names |= {NASH: NASH, BAYES: BAYES}
        self._made = cache(load)
        self._games = dict(PRESETS)
        for agent in self._agents.values():  # an agent made for house rules brings its game along
            rules = agent.rules and per_deal(dataclasses.replace(agent.rules, num_players=2))
            if rules and not any(same_game(rules, game) for game in self._games.values()):
                self._games[describe_game(rules).rpartition(",")[0]] = rules

    def rules(self, game: str, players: int) -> Rules:
        if game not in self._games:
            raise SmackdownError(f"{shown(game)} is not a game on offer")
        return per_deal(resolve_rules(self._games[game], num_players=players))

    def check(self, keys: Sequence[str], rules: Rules) -> None:
        for key in keys:
            if key not in self.names:
                raise SmackdownError(f"{shown(key)} is not an agent on offer")
            if reason := self._why_not(key, rules):
                raise SmackdownError(reason)

    def _why_not(self, key: str, rules: Rules) -> str | None:
        name = self.names[key].strip().lower()
        if name in SOLVED:
            return (why_no_bayes if name == BAYES else why_no_quick_equilibrium)(rules)
        try:
            if key in self._agents:
                as_plain_policy(self._agents[key].policy).at(rules)
        except SmackdownError as error:
            return str(error)
        return None

    def seats(self, keys: Sequence[str], rules: Rules) -> list[str]:
        """An agent for each other seat, from one for all or one for each."""
        self.check(keys, rules)
        return for_each_seat(keys, rules.num_players - 1)

    def policy(self, key: str, rules: Rules, job: Job) -> PlainPolicy:
        """It is ready to answer at once, which may first take solving or compiling."""
        if self.names[key].strip().lower() in SOLVED:
            self.solve(rules, job)
        job.tell(f"Getting {self.names[key]} ready")
        found = (
            self._agents[key].policy if key in self._agents else self._made(self.names[key], rules)
        )
        policy = as_one_policy(found, rules) if isinstance(found, Pool) else as_plain_policy(found)
        in_a_first_deal(policy).ask(assorted_choices(rules))
        return policy

    def solve(self, rules: Rules, job: Job) -> None:
        """Find the equilibrium, if there is one on offer and it is not known yet."""
        doing, goal = "Solving the game, which is done only once", math.log(tolerance_for(rules))
        if not why_no_quick_equilibrium(rules):
            job.tell(doing)
            quick_equilibrium(
                rules, lambda _, gap: job.tell(doing, min(1, math.log(gap + 1e-12) / goal) ** 3)
            )

    def notes(self, keys: Sequence[str], rules: Rules) -> list[str]:
        agents = (self._agents[key] for key in dict.fromkeys(keys) if key in self._agents)
        notes = (other_rules_note(as_plain_policy(agent.policy), rules) for agent in agents)
        return [note for note in notes if note]

    def notes_on_one_deal(self, keys: Sequence[str], rules: Rules) -> list[str]:
        """For figures of a deal that has no past."""
        remembering = (
            key
            for key in dict.fromkeys(keys)
            if key == BAYES
            or (key in self._agents and as_plain_policy(self._agents[key].policy).series)
        )
        first = [f"{self.names[key]} is for series: this is its first deal" for key in remembering]
        return self.notes(keys, rules) + first

    def best_for(self, rules: Rules) -> str:
        """The strongest agent that we know of, for hints and the coach."""
        if not why_no_quick_equilibrium(rules):
            return NASH
        made = [key for key, it in self._agents.items() if it.rules and same_game(it.rules, rules)]
        return made[0] if made else "threshold:Q-K" if rules.wager else "eager"

    def describe(self) -> dict[str, Any]:
        def table(rules: Rules) -> dict[str, Any]:
            lacks = [key for key in self.names if self._why_not(key, rules)]
            return {"best": self.best_for(rules), "turns": rules.turns, "lacks": lacks}

        def game(name: str, rules: Rules) -> dict[str, Any]:
            most = min(MAX_PLAYERS, rules.deck.most_players)
            tables = {count: table(self.rules(name, count)) for count in range(2, most + 1)}
            return {"name": name, **rules.to_data(), "tables": tables}

        return {
            "games": [game(name, rules) for name, rules in self._games.items()],
            "agents": [
                {"key": key, "name": name} | self._about(key) for key, name in self.names.items()
            ],
            "combinations": [
                {"key": it.name, "name": it.label, "cards": it.cards} for it in Combination
            ],
            "ranks": RANK_NAMES,
        }

    def _about(self, key: str) -> dict[str, Any]:
        """How an agent plays, in words, and the table that it was made for."""
        if key in _IN_WORDS:
            return {"about": _IN_WORDS[key]}
        if key not in self._agents or (rules := self._agents[key].rules) is None:
            return {"about": "is an agent of your own"}
        at_two = dataclasses.replace(rules, num_players=2)
        game = next(name for name, it in self._games.items() if same_game(it, at_two))
        how = "was made" if key not in PRETRAINED else f"was trained by {key.partition('-')[0]}"
        about = f"{how} for {describe_game(rules)}"
        if as_plain_policy(self._agents[key].policy).series:
            about += ", and learns your habits from deal to deal"
        return {"about": about, "game": game, "players": rules.num_players}
