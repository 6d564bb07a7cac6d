"""The Explore view: one description of a position, and what each panel shows of it."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from smackdown_env.errors import SmackdownError
from smackdown_env.game.cards import format_cards, list_cards, parse_cards
from smackdown_env.game.naming import nearest_preset
from smackdown_env.game.rules import Rules, best_combination
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.sampling import SampledRound, follow_hands
from smackdown_env.solver import Explanation, explain
from smackdown_env.solver.grading.explanation import checked_position
from smackdown_env.solver.limits import explains_in_seconds, quick_horizon
from smackdown_training.console import as_typed
from smackdown_training.evaluation.as_data import as_plain
from smackdown_training.evaluation.exploiter import exploit
from smackdown_training.evaluation.grader import Grader
from smackdown_training.evaluation.habits import HANDS, by_combination, charted
from smackdown_training.evaluation.results import Result
from smackdown_training.reports.text import LEAST_SHOWN_LOSS, describe_mistake
from smackdown_training.settings.games import as_flags
from smackdown_training.web.jobs import Job

_EXAMPLES = 12
_SOLVING, _EXPLOITING = "Finding the best response", "Training an exploiter"


class Question(BaseModel):
    """A position, as the page's address holds it.

    Attributes:
        against: one agent for all the other seats, or one for each. With none, `agent` again.
        held, deal: a game of Play's and one of its deals, for the opponent as it stood there.
        plays_on: who finishes the deal after a pass: the best response, or the agent.
    """

    game: str
    players: int
    agent: str
    against: list[str] = []
    held: str | None = None
    deal: int = 0
    place: int = 0
    declarer: int | None = None
    hand: str = ""
    plays_on: Literal["best", "agent"] = "agent"


def typed_hand(rules: Rules, it: Question) -> dict[str, Any]:
    """Its cards, those of its best combination, how many more it needs to have this choice, and
    the `fault`, if play can never come to it."""
    cards = sorted(parse_cards(it.hand))
    fewest = rules.deck.hand_size + (it.declarer is None or it.place < it.declarer)
    found: dict[str, Any] = {"cards": format_cards(cards).split(), "counting": []}
    found["missing"] = max(0, fewest - len(cards))
    try:
        rules.deck.check_has(cards)
        found["counting"] = best_combination(it.hand, rules).cards.split("-")
        if not found["missing"]:
            checked_position(rules, it.hand, it.place, False, it.declarer)
    except SmackdownError as error:
        found["fault"] = str(error)
    return found


def explanation(
    rules: Rules, policies: Sequence[PlainPolicy], it: Question, job: Job
) -> dict[str, Any]:
    """Where it is exact, it also has what a pass is worth if the other of the two plays on.
    Where that would take long it is simulated, and the agent plays on."""
    quick = explains_in_seconds(rules, policies, len(parse_cards(it.hand)))

    def explained(best_plays_on: bool) -> Explanation:
        return explain(
            rules,
            policies[0],
            it.hand,
            it.place,
            policies[1:],
            declarer=it.declarer,
            playing_on=None if best_plays_on and quick else "policy",
            simulate=not quick,
            progress=lambda: job.tell("Weighing up the hand"),
        )

    found = as_plain(explained(it.plays_on == "best"))
    if quick and it.declarer is None:
        found["other_pass_value"] = as_plain(explained(it.plays_on != "best").pass_value)
    return dict(found)


def chart(
    rules: Rules, policies: Sequence[PlainPolicy], place: int, declarer: int | None
) -> dict[str, Any]:
    """A column for each round. A cell has its mean chance, and hands that the agent meets there.

    `policies` run clockwise from the agent's. A hand counts by the chance that the whole table's
    play leads to it, so that every cell is a position that can be explained.
    """
    players, mover = rules.num_players, place if declarer is None else declarer
    others = {
        other: follow_hands(rules, policies[other - place], other, HANDS)
        for other in range(players)
        if other != place
    }
    mine = follow_hands(rules, policies[0], place, HANDS, declarer)
    horizon = quick_horizon(rules, policies) if players == 2 else rules.deck.size
    columns, all_passed = [], np.ones(HANDS)
    for turn in range(min(rules.turns, (horizon - rules.deck.hand_size) * players)):
        theirs = next(others[turn % players]).declares if turn % players != place else 0.0
        if turn % players == mover:
            sampled, reach = next(mine), all_passed * (1 if declarer is None else theirs)
            columns.append(_column(rules, sampled._replace(arrives=sampled.arrives * reach)))
        all_passed = all_passed * (1 - theirs)
    while columns and not any(columns[-1]):
        columns.pop()
    return {"rows": as_plain(charted(rules)), "columns": columns, "declarer": declarer}


def _column(rules: Rules, sampled: SampledRound) -> list[dict[str, Any] | None]:
    rng, cells = np.random.default_rng(0), list[dict[str, Any] | None]()
    found = by_combination(rules, sampled)
    for combination, chance, ends in zip(
        charted(rules), found.chances, found.interval.T, strict=True
    ):
        if np.isnan(chance):
            cells.append(None)
            continue
        weights = sampled.arrives * (sampled.strength == combination)
        hands = sampled.counts[rng.choice(HANDS, _EXAMPLES, p=weights / weights.sum())]
        distinct = dict.fromkeys(format_cards(list_cards(it)) for it in hands)
        cells.append({"chance": chance, "interval": ends.tolist(), "hands": list(distinct)})
    return cells


def grade(rules: Rules, policy: PlainPolicy, opponent: PlainPolicy, job: Job) -> dict[str, Any]:
    """The opponent's exploitability, and the policy's mistakes against a table of it."""
    grader, result = Grader(rules, policy), Result([])
    if reason := grader.why_not_exact([opponent]):
        found: dict[str, Any] = {"why_not_exact": reason.partition(":")[0], "mistakes": None}
        if opponent is policy:
            bound = exploit(rules, policy, deals=400_000, progress=partial(job.tell, _EXPLOITING))
            found["figure"] = str(bound)
        return found
    job.tell(_SOLVING)
    grader.add_mistakes(result, opponent, partial(job.tell, _SOLVING))
    worst = (it for it in result.mistakes or () if it.loss >= LEAST_SHOWN_LOSS)
    mistakes = [as_plain(it) | {"says": describe_mistake(it)} for it in worst]
    return {"figure": str(result.best_response), "mistakes": mistakes}


def command_for(rules: Rules, agent: str, opponent: str) -> str:
    """The one that prints the same mistakes."""
    name, changes = nearest_preset(rules)
    flags = as_flags(changes | {"num_players": rules.num_players})
    return as_typed("smackdown", "evaluate", agent, "--against", opponent, "--rules", name, *flags)
