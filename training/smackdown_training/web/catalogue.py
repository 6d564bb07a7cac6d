"""The games and the agents on offer. The browser can only pick among these, by name."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from smackdown_agents.files import CEILING, Agent
from smackdown_agents.kinds import NAMES, PRETRAINED
from smackdown_agents.scripted import HABITS, SCRIPTED, cautious, thresholds
from smackdown_agents.specs import check_spec, kind_of, load_agent
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.choices import assorted_choices
from smackdown_env.game.lists import GameList, games_in_common
from smackdown_env.game.naming import nearest_preset, rules_as_words
from smackdown_env.game.rules import MAX_PLAYERS, PRESETS, Rules, resolve_rules, same_game
from smackdown_env.game.shipped import SIZES
from smackdown_env.game.task import Task
from smackdown_env.game.words import rules_in_words
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.binding import other_rules_note
from smackdown_env.policies.policy import PlainPolicy, as_plain_policy, in_a_first_deal
from smackdown_env.policies.seating import Pool, for_each_seat
from smackdown_env.render.scene import combination_name
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_env.solver.limits import explains_in_seconds, why_no_quick_equilibrium
from smackdown_training.web.jobs import Job

NASH, BAYES = "nash", "bayes"
_IN_WORDS = HABITS | {
    "eager": "declares and calls whenever it may",
    "never": "always passes, and always folds",
    NASH: "plays the equilibrium, from which no single player gains by straying",
    BAYES: "learns your habits from deal to deal, by matching them to a dozen styles that it knows",
}


def game_of(rules: Rules) -> Rules:
    """Without what the page sets for itself: the table's size, the stake and `on_tie`."""
    return dataclasses.replace(rules, num_players=2, stake=Rules.stake, on_tie=Rules.on_tie)


def _named(every: Iterable[Rules]) -> dict[str, Rules]:
    """Each by its nearest preset, or if it has a deck of its own, by the size of that."""
    named: dict[str, Rules] = {}
    for rules in dict.fromkeys(map(game_of, every)):
        name = " ".join(rules_as_words(rules))
        if "deck" in nearest_preset(rules)[1]:
            name = f"own deck of {rules.deck.size} cards"
            if alike := sum(it.startswith(name) for it in named):
                name += f" ({alike + 1})"
        named[name] = rules
    return named


@lru_cache(maxsize=256)
def _table_sizes(rules: Rules) -> list[int]:
    """Those at which there are cards enough, and a deal can be won."""
    sizes = []
    for size in range(2, MAX_PLAYERS + 1):
        with suppress(SmackdownError):
            sizes.append(resolve_rules(rules, num_players=size).num_players)
    return sizes


class Catalogue:
    """`specs` are the user's own agents, and `rules` a game to open at."""

    def __init__(self, specs: Sequence[str], rules: Rules | None = None) -> None:
        named = (it.strip().lower() if it.strip().lower() in NAMES else it for it in specs)
        self._own = list(dict.fromkeys(named))
        self._stored = {
            spec: load_agent(spec, None) for spec in self._own if not kind_of(spec).for_each_game
        }
        for name in PRETRAINED:
            with suppress(SmackdownError):  # a graph, where onnxruntime has no wheel
                self._stored[name] = load_agent(name, None)
        if any(is_actor(agent.policy) for agent in self._stored.values()):
            raise SmackdownError(
                "the page's hints and figures need policies: meet an actor with "
                "`smackdown play`, and grade it with `smackdown evaluate AGENT --choices N`"
            )
        self._made = lru_cache(maxsize=64)(load_agent)
        # An agent that was made for house rules brings its game along.
        brought = [
            it.task.games[0] for spec, it in self._stored.items() if spec in self._own and it.task
        ]
        every = [*filter(None, [rules]), *brought, *PRESETS.values()]
        self._games = _named([*PRESETS.values(), *every])
        for spec in self._own:
            if all(self._why_not(spec, it) for it in every):
                raise SmackdownError(str(self._why_not(spec, every[0])))
        self._home = rules or next(iter(brought), None)
        if not self._home and self._own and self._why_not(self._own[0], every[0]):
            self._home = next(it for it in every if not self._why_not(self._own[0], it))

    def name_of(self, rules: Rules) -> str:
        named = self._games if game_of(rules) in self._games.values() else _named([rules])
        return next(name for name, it in named.items() if it == game_of(rules))

    def rules(self, game: str, players: int) -> Rules:
        """The generated games are on offer too, though they are too many to list."""
        return resolve_rules(self._games.get(game, game), num_players=players)

    def names(self, rules: Rules) -> list[str]:
        every = [*self._own, *SCRIPTED, *thresholds(rules), *PRETRAINED, NASH, BAYES]
        return list(dict.fromkeys(every))

    def check(self, names: Sequence[str], rules: Rules) -> None:
        for name in names:
            if name not in self.names(rules):
                raise SmackdownError(f"{shown(name)} is not an agent on offer")
            if reason := self._why_not(name, rules):
                raise SmackdownError(reason)

    def _agent(self, name: str, rules: Rules) -> Agent:
        return self._stored.get(name) or self._made(name, Task.of(rules))

    def _why_not(self, name: str, rules: Rules) -> str | None:
        try:
            if kind_of(name).solves:
                check_spec(name, rules)
            else:
                as_plain_policy(self._agent(name, rules).policy).check_plays(rules)
        except SmackdownError as error:
            return str(error)
        return None

    def seats(self, names: Sequence[str], rules: Rules) -> list[str]:
        """An agent for each other seat, from one for all or one for each."""
        self.check(names, rules)
        return for_each_seat(names, rules.num_players - 1)

    def policy(self, name: str, rules: Rules, job: Job) -> PlainPolicy:
        """It is ready to answer at once, which may first take solving or compiling."""
        if kind_of(name).solves:
            self.solve(rules, job, asked=True)
        job.tell(f"Getting {name} ready")
        found = self._agent(name, rules).policy
        policy = (
            as_one_policy(found, rules)
            if isinstance(found, Pool)
            else as_plain_policy(found).at(rules)
        )
        in_a_first_deal(policy).ask(assorted_choices(rules))
        return policy

    def solve(self, rules: Rules, job: Job, asked: bool = False) -> None:
        """Find the equilibrium, if it was `asked` for or is quick, and is not known yet."""
        doing = "Solving the game, which is done only once"
        if asked or not why_no_quick_equilibrium(rules):
            job.tell(doing)
            quick_equilibrium(rules, lambda share: job.tell(doing, share))

    def is_for_series(self, name: str) -> bool:
        stored = self._stored.get(name)
        return name == BAYES or bool(stored and as_plain_policy(stored.policy).encoding.series)

    def notes(
        self, names: Sequence[str], rules: Rules, first_deal: Sequence[str] = ()
    ) -> list[str]:
        """Which agents are away from their own game, and which of `first_deal` lack a past."""
        agents = (self._stored[name] for name in dict.fromkeys(names) if name in self._stored)
        notes = [
            other_rules_note(as_plain_policy(agent.policy), Task.of(rules)) for agent in agents
        ]
        for name in filter(self.is_for_series, dict.fromkeys(first_deal)):
            notes.append(f"{name} is for series: this is its first deal")
        return [note for note in notes if note]

    def _made_for(self, name: str) -> Task | None:
        return self._stored[name].task if name in self._stored else None

    def _is_at_home(self, name: str, rules: Rules) -> bool:
        """One that has learnt from a list of games is at home in any generated game."""
        if (own := self._made_for(name)) is None or own.num_players != rules.num_players:
            return False
        generated = nearest_preset(rules)[0] not in PRESETS
        return same_game(own.game, rules) if own.game else generated or name in self._own

    def stand_in_for(self, rules: Rules) -> str:
        """The strongest agent that is ready at once, to play on where the coach must simulate."""
        made = (it for it in self._stored if self._is_at_home(it, rules))
        ready = (it for it in made if not self.is_for_series(it) and not self._why_not(it, rules))
        return next(ready, cautious(rules.deck) if rules.wager else "eager")

    def best_for(self, rules: Rules) -> str:
        """The strongest agent that we know of."""
        return self.stand_in_for(rules) if why_no_quick_equilibrium(rules) else NASH

    def describe(self) -> dict[str, Any]:
        home = self._home and {"game": self.name_of(self._home), "players": self._home.num_players}
        return {"games": list(self._games), "home": home, "test_games": SIZES["test"]}

    def describe_table(self, game: str, players: int = 2) -> dict[str, Any]:
        """Of the nearest size of table that can be played."""
        sizes = _table_sizes(self.rules(game, 2))
        rules = self.rules(game, min(sizes, key=lambda size: abs(size - players)))
        deck = rules.deck
        agents = [
            self._about(it, rules) for it in self.names(rules) if not self._why_not(it, rules)
        ]
        # The user's own agent if it fits, else a trained one that is ready at once, else the best.
        ready = [it["name"] for it in agents if it["fits"]]
        ready = [it for it in ready if it in self._own or it in PRETRAINED]
        before, after = re.split(r"(?:\n- .*)+\n", rules_in_words(rules))
        strongest = deck.combinations[-1].split("-")
        spare = [it for it in deck.ranks for _ in range(deck.suits - strongest.count(it))]
        return {
            "game": self.name_of(rules),
            "players": rules.num_players,
            "sizes": sizes,
            "has_best_response": explains_in_seconds(rules),
            "wager": rules.wager,
            "penalty": rules.penalty,
            "turns": rules.turns,
            "stock": deck.size - rules.num_players * deck.hand_size,
            "rules": [before.splitlines(), after.splitlines()],
            "ranks": deck.ranks,
            "combinations": [
                {"key": it.name, "cards": it.cards, "name": combination_name(it)}
                for it in deck.ladder
            ],
            "hand": " ".join([*strongest, *spare[:: deck.suits], *spare][: deck.hand_size + 1]),
            "agents": agents,
            "usual": next(iter(ready), self.best_for(rules)),
        }

    def _about(self, name: str, rules: Rules) -> dict[str, Any]:
        """How an agent plays, in words, and whether this is a table that it was made for."""
        own, about = self._made_for(name), _IN_WORDS.get(name, "is an agent of your own")
        if name in thresholds(rules):
            about = f"declares and calls with {name.partition(':')[2]} or better"
        elif name == NASH and rules.num_players > 2:
            about = "plays close to an equilibrium, and at a table of three or more can still lose"
        elif own:
            how = f"trained by {name.partition('-')[0]}" if name in PRETRAINED else "made"
            about = f"was {how} for {self._described(own)}"
            if not own.game and not games_in_common(GameList([rules]), own.games):
                about += ", and has never met this game"
            if self._stored[name].policy.is_ceiling:
                about += f". It {CEILING}"
            if self.is_for_series(name) and rules.num_players == 2:
                about += ", and learns your habits from deal to deal"
            elif self.is_for_series(name):
                about += ". At this table its memory is off"
        return {"name": name, "about": about, "fits": own is None or self._is_at_home(name, rules)}

    def _described(self, task: Task) -> str:
        which = f"{self.name_of(task.game)}," if task.game else f"{len(task.games):,} games at"
        return f"{which} {task.num_players} players"
