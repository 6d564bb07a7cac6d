"""`evaluate`: it chooses how an agent can be measured, and measures it."""

import dataclasses
import os
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from smackdown_agents.files import Agent
from smackdown_agents.kinds import KINDS
from smackdown_agents.language_model import LanguageModel
from smackdown_agents.specs import kind_of, load_agent, stored_path
from smackdown_agents.styles import POPULATIONS
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_env.game.lists import GameList, Games, describe_game, each_game, per_deal
from smackdown_env.game.rules import Rules
from smackdown_env.game.series import checked_series
from smackdown_env.game.shuffles import seeded
from smackdown_env.intervals import Confident
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.lists import other_rules_note
from smackdown_env.policies.policy import FixedChance, PlainPolicy, as_plain_policy, seated
from smackdown_env.policies.seating import Player
from smackdown_env.solver.grading.mixing import symmetrised
from smackdown_env.solver.limits import two_player_rules
from smackdown_env.storage import digest_of
from smackdown_training.console import note
from smackdown_training.evaluation.audit import audit
from smackdown_training.evaluation.entrants import deals_for, entrant, notes_of
from smackdown_training.evaluation.grader import Grader, Opposition, Watch, unwatched
from smackdown_training.evaluation.lists import grade_list, overlap_note
from smackdown_training.evaluation.regret import episodes_for, regret
from smackdown_training.evaluation.results import Evaluation, Result
from smackdown_training.learners.rollouts.collector import Collector
from smackdown_training.settings.games import read_rules
from smackdown_training.settings.numbers import AUDIT_CHOICES, EXPLOITER_STEPS
from smackdown_training.waiting import solve_in_view

_Part = Literal["matches", "values", "mistakes", "exploitability", "baselines"]
_MOST_NOTES = 5  # that are shown of a list, where each game may have its own


@dataclass(frozen=True)
class Options:
    """The keywords of `evaluate`. Most are the flags of `smackdown evaluate`.

    Attributes:
        exact: false leaves the solver out.
        out: a folder for what was paid for: an actor's choices, or a language model's answers.
        leave_out: parts of the report that are not wanted, to save their time.
        watch: given the title of slow work, it yields a function that is told the share done.
        after_matches: it is shown the report once the matches are played, before the slower work.
    """

    deals: int | None = None
    seed: int = 0
    tolerance: float | None = None
    exact: bool = True
    symmetrised: bool = False
    exploit: bool = False
    exploit_steps: int = EXPLOITER_STEPS
    choices: int | None = None
    series: int | None = None
    episodes: int | None = None
    workers: int | None = None
    out: str | os.PathLike[str] | None = None
    resume: bool = False
    leave_out: Collection[_Part] = ()
    watch: Watch = unwatched
    after_matches: Callable[[Evaluation], None] = lambda _: None


# What each way of measuring is called, and the options that only some of them take.
_MATCHES = "matches and exact figures", {"against", "deals", "tolerance", "symmetrised", "exploit"}
_ACTORS_MATCHES = "an actor's matches", {"against", "deals"}
_LIST = "a list of games, which is graded exactly", {"tolerance", "symmetrised"}
_AUDIT = "an audit", {"choices", "workers", "out", "resume"}
_SERIES = "a policy's series", {"against", "series", "episodes", "out"}
_ACTORS_SERIES = "a series", {*_SERIES[1], "workers", "resume"}
_HINTS = {"episodes": ": add --series N"} | dict.fromkeys(
    _AUDIT[1] - {"choices"}, ": see --choices"
)


def evaluate(rules: Any, agent: Any, against: Any = None, **options: Any) -> Evaluation:
    """Measure an agent, as `smackdown evaluate` does, and give the report as data.

    A policy gets matches and the solver's figures, or failing those an exploiter's bound. Over a
    list of games it gets each game's figure. An actor gets an audit, unless it is given opponents.

    Args:
        rules: a game or a list of games, in any form that `read_rules` takes.
        agent: a spec, a policy, a pool or an actor.
        against: one such, or a list. If it has one for each other seat, they share a table, and
            otherwise each fills a table of its own, as they always do in a mapping from names.
        options: the fields of `Options`.
    """
    for name in options.keys() - (known := Options.__dataclass_fields__):
        raise SmackdownError(f"evaluate has no option {shown(name)}{suggestion(name, known)}")
    games, asked = read_rules(rules), Options(**options)
    checked_series(games, asked.series)
    if is_hub_spec := isinstance(agent, str) and kind_of(agent) is KINDS["hf"]:
        agent = load_agent(agent, None)  # so that it is asked nothing yet
    model = agent.policy if is_hub_spec else agent
    if isinstance(model, LanguageModel) and not (asked.choices or asked.series):
        return _of_language_model(games, agent, model, against, asked)
    return _measured(games, agent, against, asked)


def _measured(games: Games, given: Any, against: Any, asked: Options) -> Evaluation:
    agent = entrant(given, games, keep_pool=bool(asked.series))
    report = Evaluation(agent.name, games, notes=list(agent.notes), entrant=agent)
    actor, wants_matches = is_actor(agent.policy), against or asked.deals or games.num_players > 2
    if isinstance(games, GameList):
        _refuse_others(_LIST, against, asked)
        _grade_list(report, games, asked)
    elif asked.series:
        _refuse_others(_ACTORS_SERIES if actor else _SERIES, against, asked)
        _play_series(report, games, against or list(POPULATIONS), asked)
    elif asked.choices or (actor and not wants_matches):
        _refuse_others(_AUDIT, against, asked)
        _audit(report, games, asked)
    else:
        _refuse_others(_ACTORS_MATCHES if actor else _MATCHES, against, asked)
        _play_and_solve(report, games, ["eager"] if against is None else against, asked)
    if text := overlap_note(agent, games):
        report.notes.append(text)
        warnings.warn(text, stacklevel=1)
    return report


def _refuse_others(way: tuple[str, set[str]], against: Any, asked: Options) -> None:
    (title, own), given = way, vars(asked) | {"against": against}
    for name in sorted((_MATCHES[1] | _AUDIT[1] | _SERIES[1]) - own):
        if given[name] is not None and given[name] is not False:
            raise SmackdownError(f"--{name} is no part of {title}{_HINTS.get(name, '')}")


def _opponents(report: Evaluation, against: Any, keep_pools: bool = False) -> list[Agent]:
    if isinstance(against, Mapping):
        against = [Agent(policy, name=name) for name, policy in against.items()]
    listed = against if isinstance(against, list | tuple) else [against]
    loaded: dict[object, Agent] = {}
    for at, given in enumerate(listed, start=1):
        if (key := _key_of(given)) not in loaded:
            if key == report.agent and not is_actor(report.entrant.policy):
                loaded[key] = report.entrant
            else:
                loaded[key] = entrant(given, report.rules, f"opponent {at}", keep_pools)
    report.notes = notes_of([report.entrant, *loaded.values()])
    return [loaded[_key_of(it)] for it in listed]


def _key_of(given: Any) -> object:
    return given if isinstance(given, str) else id(given)


def _play_and_solve(report: Evaluation, rules: Rules, against: Any, asked: Options) -> None:
    def in_one_deal(agent: Agent) -> Any:
        return agent.policy if is_actor(agent.policy) else seated(agent.policy, rules)

    opponents = _opponents(report, against)
    distinct = {id(it): (it.name, in_one_deal(it)) for it in opponents}
    named = [distinct[id(it)] for it in opponents]
    one_table = len(named) == rules.num_players - 1 and not isinstance(against, Mapping)
    tables = [named] if one_table else [[each] for each in named]
    _, policy = distinct.get(id(report.entrant)) or (None, in_one_deal(report.entrant))
    if not is_actor(policy):
        report.caveat = other_rules_note(policy, rules)
        policy = _symmetrised_if_asked(report, policy, asked)
    deals = deals_for([report.entrant, *opponents], asked.deals)
    grader = Grader(rules, policy, deals, asked.seed, asked.tolerance, asked.watch)

    report.results = [Result([name for name, _ in table]) for table in tables]
    if "matches" not in asked.leave_out:
        for table, result in zip(tables, report.results, strict=True):
            result.simulated = grader.simulate(table)
        asked.after_matches(report)
    exact = asked.exact and not is_actor(policy)
    if exact:
        _solve_tables(report, grader, tables, asked)
    if "exploitability" in asked.leave_out:
        return
    if exact and not grader.why_not_exact():
        # If it has just played itself, its best response is known.
        own = (
            it.best_response
            for table, it in zip(tables, report.results, strict=True)
            if table[0][1] is policy
        )
        report.exploitability = next(own, None) or grader.exploitability()
    if asked.exploit or (exact and not report.exploitability):
        report.exploiter = grader.lower_bound(asked.exploit_steps)


def _symmetrised_if_asked(report: Evaluation, policy: PlainPolicy, asked: Options) -> PlainPolicy:
    if not asked.symmetrised or policy.symmetric:
        return policy
    policy = as_plain_policy(symmetrised(policy, each_game(report.rules)[0]))
    report.agent, report.symmetrised = f"symmetrised({report.agent})", True
    report.entrant = dataclasses.replace(report.entrant, policy=policy)
    return policy


def _solve_tables(
    report: Evaluation, grader: Grader, tables: Sequence[Opposition], asked: Options
) -> None:
    values, mistakes = (part not in asked.leave_out for part in ("values", "mistakes"))
    for table, result in zip(tables, report.results, strict=True) if values or mistakes else ():
        if not (reason := grader.why_not_exact(table)):
            grader.solve(table, result, values, mistakes)
        elif (text := f"no exact figure, as {reason}") not in report.notes:
            report.notes.append(text)
            warnings.warn(
                text.replace("grade symmetrised(policy)", "add --symmetrised"), stacklevel=1
            )


def _grade_list(report: Evaluation, games: GameList, asked: Options) -> None:
    if is_actor(policy := report.entrant.policy):
        raise SmackdownError("an actor is audited at one game at a time, such as --rules test-17")
    if not asked.exact:
        raise SmackdownError("a list of games is only graded exactly: leave out --no-exact")
    if isinstance(policy, PlainPolicy):
        policy = _symmetrised_if_asked(report, policy, asked)
    with asked.watch(f"Grading {len(games):,} game{'s' * (len(games) > 1)}") as progress:
        baselines = "baselines" not in asked.leave_out
        report.games = grade_list(games, policy, baselines, asked.tolerance, progress)
    report.exploitability = report.games.mean
    for text in report.games.notes[:_MOST_NOTES]:
        warnings.warn(text, stacklevel=1)
    if (more := len(report.games.notes) - _MOST_NOTES) > 0:
        warnings.warn(f"the report's JSON has {more:,} more notes", stacklevel=1)
    report.notes += [it for it in report.games.notes if it not in report.notes]


def _asking(report: Evaluation, asked: Options, log: str) -> dict[str, Any]:
    """The keywords of `Asking`. A file is known by its content, so it may be moved."""
    if asked.resume and not asked.out:
        raise SmackdownError("--resume needs the folder that holds the log, as --out")
    name = None if report.agent == Agent.name else report.agent.strip()
    if name and (path := stored_path(name)) is not None:
        name = f"a file with the digest {digest_of(path)[:16]}"
    kept = asked.out and Path(asked.out) / log
    return {"workers": asked.workers or 1, "log": kept, "resume": asked.resume, "name": name}


def _audit(report: Evaluation, rules: Rules, asked: Options) -> None:
    solve_in_view(two_player_rules(rules, "an audit"))
    choices, asking = asked.choices or AUDIT_CHOICES, _asking(report, asked, "choices.jsonl")
    with asked.watch(f"Asking for up to {choices:,} choices") as progress:
        agent = report.entrant.policy
        report.audit = audit(
            rules, agent, choices=choices, seed=asked.seed, progress=progress, **asking
        )
    report.exploitability = Confident(report.audit.lower, report.audit.upper)


def _play_series(report: Evaluation, rules: Rules, against: Any, asked: Options) -> None:
    assert asked.series
    agent, report.series = report.entrant.policy, asked.series
    opponents = {it.name: it.policy for it in _opponents(report, against, keep_pools=True)}
    episodes = episodes_for(agent, asked.series, asked.episodes)
    if is_actor(agent):
        calls = sum(_choices_a_deal(rules, it) for it in opponents.values())
        calls *= episodes * asked.series
        note(f"Expect about {calls:,.0f} choices, if it ends deals as soon as random play does.")
    for number, (name, opponent) in enumerate(opponents.items(), start=1):
        size: dict[str, Any] = {"series": asked.series, "episodes": episodes, "seed": asked.seed}
        size |= _asking(report, asked, f"choices-{number}.jsonl") if is_actor(agent) else {}
        with asked.watch(f"Playing {name}") as progress:
            report.regrets[name] = regret(
                rules, agent, opponent, exposure=asked.exact, progress=progress, **size
            )


def _choices_a_deal(rules: Rules, opponent: Player) -> float:
    deals, coin = 2000, FixedChance(0.5)
    return len(Collector(rules, deals).play(coin, seeded(0), opponent).made_by(coin)) / deals


def _of_language_model(
    games: Games, given: Any, model: LanguageModel, against: Any, asked: Options
) -> Evaluation:
    """Its prompts take long, so all that can be refused is refused before they are asked."""
    if asked.resume and not asked.out:
        raise SmackdownError("--resume needs the folder that holds the answers, as --out")
    rest = dataclasses.replace(asked, out=None, resume=False)
    _refuse_others(_LIST if isinstance(games, GameList) else _MATCHES, against, rest)
    every = list(dict.fromkeys(map(per_deal, each_game(games))))
    for rules in every:
        model.check_plays(rules)
    if asked.out:
        model.keep_answers_in(Path(asked.out), asked.resume)
    prompts = sum(map(model.prompts_left, every))
    note(f"{model.name} is to be asked {prompts:,} prompts, for {describe_game(games)}.")
    for rules in every:
        model.at(rules)
    report = _measured(games, given, against, rest)
    report.language_model = model.report(every)
    return report
