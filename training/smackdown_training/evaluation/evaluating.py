"""`evaluate`: it chooses how an agent can be measured, and hands it to that one of the `ways`."""

import dataclasses
import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from smackdown_agents.kinds import KINDS
from smackdown_agents.language_model import LanguageModel
from smackdown_agents.specs import kind_of, load_agent
from smackdown_env.errors import SmackdownError, option, shown, suggestion
from smackdown_env.game.rules import RULE_FIELDS, Rules, per_deal
from smackdown_env.game.task import Task
from smackdown_env.policies.actor import is_actor
from smackdown_training.console import note
from smackdown_training.evaluation.entrants import entrant
from smackdown_training.evaluation.held_out import overlap_note
from smackdown_training.evaluation.results import Evaluation
from smackdown_training.evaluation.ways.by_choices import a_series, an_audit
from smackdown_training.evaluation.ways.by_play import an_actors_matches, matches_and_exact_figures
from smackdown_training.evaluation.ways.over_a_list import a_list_of_games
from smackdown_training.settings.games import read_task

Way = Callable[..., None]

_WAYS: dict[Way, str] = {
    matches_and_exact_figures: "matches and exact figures",
    an_actors_matches: "an actor's matches",
    a_list_of_games: "a list of games, which is graded exactly",
    an_audit: "an audit",
    a_series: "a series",
}
OPTIONS = {"series"}.union(*(inspect.getfullargspec(it).kwonlyargs for it in _WAYS)) - {"against"}
# Any way may be given these, and goes without those that it has no use for.
_HARMLESS = {"seed", "exact", "exploit_steps", "quiet", "after_matches"}
_GOES_WITH = {"episodes": "series"} | dict.fromkeys(["workers", "out", "resume"], "choices")


def evaluate(rules: Any, agent: Any, against: Any = None, **options: Any) -> Evaluation:
    """Measure an agent, as `smackdown evaluate` does, and give the report as data.

    A policy gets matches and the solver's figures, or failing those an exploiter's bound. Over a
    list of games it gets each game's figure. An actor gets an audit, unless it is given opponents.

    Args:
        rules: a game or a list of games, in any form that `read_rules` takes.
        agent: a spec, a policy, a pool or an actor.
        against: one such, or a list. If it has one for each other seat, they share a table, and
            otherwise each fills a table of its own, as they always do in a mapping from names.
        options: the command's flags, such as `wager`, `deals` or `series`. `exact=False` leaves
            the solver out, and `quiet=False` shows the progress of slow work.
    """
    house_rules = {
        "num_players" if name == "players" else name: options.pop(name)
        for name in options.keys() & {"players", *RULE_FIELDS}
    }
    for name in options.keys() - OPTIONS:
        raise SmackdownError(f"evaluate has no option {shown(name)}{suggestion(name, OPTIONS)}")
    given = {
        name: it
        for name, it in (options | {"against": against}).items()
        if name in _HARMLESS or not (it is None or it is False)
    }
    task = Task.of(read_task(rules, house_rules), series=given.pop("series", None))
    if given.get("resume") and "out" not in given:
        raise SmackdownError(
            f"{option('resume', True)} needs the folder of the earlier work, as {option('out')}"
        )
    if is_hub_spec := isinstance(agent, str) and kind_of(agent) is KINDS["hf"]:
        agent = load_agent(agent, None)  # so that it is asked nothing yet
    model = agent.policy if is_hub_spec else agent
    if isinstance(model, LanguageModel) and not ("choices" in given or task.encoding.series):
        # Its prompts take long, so all that can be refused is refused before they are asked.
        out, resume = given.pop("out", None), given.pop("resume", False)
        _options_for(_way_for(task, model, given), given)
        games = _ask_the_model(model, task, out, resume)
        return dataclasses.replace(
            _measured(task, agent, given), language_model=model.report(games)
        )
    return _measured(task, agent, given)


def _measured(task: Task, given: Any, options: dict[str, Any]) -> Evaluation:
    agent = entrant(given, task)
    report = Evaluation(agent.name, task, notes=list(agent.notes), entrant=agent)
    way = _way_for(task, agent.policy, options)
    way(report, **_options_for(way, options))
    if text := overlap_note(agent, task):
        report.note(text)
    return report


def _way_for(task: Task, agent: object, options: Collection[str]) -> Way:
    if not task.game:
        return a_list_of_games
    if task.encoding.series:
        return a_series
    if "choices" in options:
        return an_audit
    if not is_actor(agent):
        return matches_and_exact_figures
    wants_matches = "against" in options or "deals" in options or task.num_players > 2
    return an_actors_matches if wants_matches else an_audit


def _options_for(way: Way, options: dict[str, Any]) -> dict[str, Any]:
    own = inspect.getfullargspec(way).kwonlyargs
    for name in sorted(options.keys() - own - _HARMLESS):
        hint = f": it goes with {option(_GOES_WITH[name])}" if name in _GOES_WITH else ""
        raise SmackdownError(f"{option(name)} is no part of {_WAYS[way]}{hint}")
    return {name: it for name, it in options.items() if name in own}


def _ask_the_model(model: LanguageModel, task: Task, out: Any, resume: bool) -> list[Rules]:
    """About each game once. `out` is a folder that keeps its answers."""
    games = list(dict.fromkeys(map(per_deal, task.games)))
    for rules in games:
        model.check_plays(rules)
    if out:
        model.keep_answers_in(Path(out), resume)
    note(
        f"{model.name} is to be asked {sum(map(model.prompts_left, games)):,} prompts, for {task}."
    )
    for rules in games:
        model.at(rules)
    return games
