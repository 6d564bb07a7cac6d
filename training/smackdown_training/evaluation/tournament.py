"""Every agent against every other."""

import dataclasses
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass

from smackdown_agents.files import A_CEILING, Agent
from smackdown_env.game.rules import Rules
from smackdown_env.policies.actor import unreadable_replies
from smackdown_training.matches import Score, play_match


@dataclass(frozen=True)
class Standing:
    """An agent's mean over its opponents, and its score against each, in the ranking's order."""

    rank: int
    agent: str
    mean: float
    margin: float
    against: list[Score | None]
    ceiling: bool

    @property
    def title(self) -> str:
        return self.agent + A_CEILING * self.ceiling


@dataclass(frozen=True)
class Tournament:
    rules: Rules
    deals: int
    ranking: list[Standing]
    notes: list[str]

    @property
    def agents(self) -> list[str]:
        return [standing.agent for standing in self.ranking]

    def to_rows(self) -> list[list[object]]:
        header = ["rank", "agent", "agent_mean", "agent_margin", "opponent"]
        rows: list[list[object]] = [[*header, *(each.name for each in dataclasses.fields(Score))]]
        marked = any(it.ceiling for it in self.ranking)
        rows[0] += ["ceiling"] * marked
        for it in self.ranking:
            for other, score in zip(self.agents, it.against, strict=True):
                if score:
                    overall = it.rank, it.agent, it.mean, it.margin
                    rows.append([*overall, other, *dataclasses.astuple(score)])
                    rows[-1] += [int(it.ceiling)] * marked
        return rows


def play_tournament(
    rules: Rules, entrants: Mapping[str, Agent], deals: int, seed: int, notes: list[str]
) -> Tournament:
    """Each entry is one agent alone against a table of the other, on decks of its own."""
    agents = {name: it.policy for name, it in entrants.items()}
    scores: dict[tuple[str, str], Score] = {}
    pairs = list(itertools.permutations(agents, 2))
    for match, (a, b) in enumerate(pairs, start=seed * len(pairs)):
        if rules.num_players == 2 and (other := scores.get((b, a))):
            mirrored = {"mean": 0.0 - other.mean, "win": other.loss, "loss": other.win}
            scores[a, b] = dataclasses.replace(other, **mirrored)
        else:
            scores[a, b] = play_match(rules, agents[a], agents[b], deals=deals, seed=match).overall
    for name, agent in agents.items():
        if count := unreadable_replies(agent):
            notes = [*notes, f"{name} had {count} unreadable choices, which count as passes"]
    rows = {a: [scores[a, b] for b in agents if b != a] for a in agents}
    means = {a: sum(score.mean for score in row) / len(row) for a, row in rows.items()}
    order = sorted(agents, key=lambda name: -means[name])
    ranking = []
    for rank, a in enumerate(order, start=1):
        margin = math.hypot(*(score.margin for score in rows[a])) / len(rows[a])
        against, ceiling = [scores.get((a, b)) for b in order], entrants[a].is_called_a_ceiling
        ranking.append(Standing(rank, a, means[a], margin, against, ceiling))
    return Tournament(rules, deals, ranking, notes)
