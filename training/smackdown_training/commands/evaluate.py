"""`smackdown evaluate`: of single deals, by an audit, or over series."""

import dataclasses
from argparse import Namespace
from pathlib import Path
from typing import Any

from smackdown_agents.files import Agent
from smackdown_agents.specs import load, own_rules
from smackdown_agents.styles import POPULATIONS, POPULATIONS_VERSION
from smackdown_env.game.rules import Rules
from smackdown_env.game.series import checked_series
from smackdown_env.game.shuffles import seeded
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.policy import FixedChance, Symmetrised, other_rules_note, seated
from smackdown_env.policies.seating import Player
from smackdown_env.solver.limits import two_player_rules, why_no_quick_equilibrium
from smackdown_env.storage import write_atomically
from smackdown_training.commands.seating import (
    asking_from,
    deals_from,
    refuse_flags,
    rules_from,
    seat_agents,
)
from smackdown_training.console import note, progress_bar, say_verbatim
from smackdown_training.evaluation.audit import audit
from smackdown_training.evaluation.grader import Grader
from smackdown_training.evaluation.regret import episodes_for, regret
from smackdown_training.evaluation.results import Evaluation, as_plain, to_json
from smackdown_training.learners.rollouts.collector import Collector
from smackdown_training.reports.figures import free_path
from smackdown_training.reports.pictures import draw_agent, draw_regrets, draw_strategy
from smackdown_training.reports.text import show_audit, show_figures, show_matches, show_regrets
from smackdown_training.runs.folder import new_folder
from smackdown_training.settings.numbers import AUDIT_CHOICES
from smackdown_training.waiting import solve_in_view

_NOT_OF_AN_AUDIT = ("against", "deals", "tolerance", "symmetrised", "exploit")
_NOT_OF_A_SERIES = ("choices", "deals", "tolerance", "symmetrised", "exploit")
_BASELINE_DEALS = 100_000


def run(args: Namespace) -> None:
    rules, against = rules_from(args, own_rules(args.agent)), args.against or ["eager"]
    if args.series:
        run_series(args, rules)
        return
    refuse_flags(args, ["episodes"], "single deals: add --series N")
    agents, notes = seat_agents([args.agent, *against], rules)
    agent, wants_matches = agents[args.agent], args.against or args.deals or rules.num_players > 2
    if args.choices or (is_actor(agent.policy) and not wants_matches):
        run_audit(args, rules, agent, notes)
        return
    refuse_flags(args, ("workers", "out", "resume"), "matches, but of an audit: add --choices N")
    if is_actor(agent.policy):
        refuse_flags(args, ("symmetrised", "exploit", "plots"), "an actor's matches: see --choices")
        args.no_exact = True
    opponents = [(spec, agents[spec].policy) for spec in against]
    opponents = [(spec, it if is_actor(it) else seated(it, rules)) for spec, it in opponents]
    evaluation = Evaluation(args.agent, rules, [], notes=notes)
    for_series = bool(getattr(agent.policy, "series", None))
    if not is_actor(agent.policy):
        agent = dataclasses.replace(agent, policy=seated(agent.policy, rules))
        evaluation.caveat = other_rules_note(agent.policy, rules)
    if args.symmetrised and not agent.policy.symmetric:
        agent = dataclasses.replace(agent, policy=Symmetrised(agent.policy, rules.deck))
        evaluation.agent, evaluation.symmetrised = f"symmetrised({args.agent})", True
    if args.plots:
        args.plots.mkdir(parents=True, exist_ok=True)
    grader = Grader(
        rules, agent.policy, deals_from(args, agents), args.seed, args.tolerance, progress_bar
    )
    one_table = len(opponents) == rules.num_players - 1
    tables = [opponents] if one_table else [[each] for each in opponents]
    evaluation.results = [grader.simulate(table) for table in tables]
    if args.plots:
        drawn = draw_agent(
            args.plots, evaluation.agent, agent, rules, for_series=for_series, keep_others=True
        )
        note(f"Drew {' and '.join(map(str, drawn))}")
    slow = rules.num_players > 2 and not args.json  # so the simulated results go first
    if slow:
        show_matches(evaluation, by_place=True)

    if not args.no_exact:
        for table, result in zip(tables, evaluation.results, strict=True):
            if not (reason := grader.why_not_exact(table)):
                grader.solve(table, result)
            elif (text := f"no exact figure, as {reason}") not in notes:
                notes.append(text)
                note(f"note: {text.replace('grade symmetrised(policy)', 'add --symmetrised')}")
    if not args.no_exact and not grader.why_not_exact():
        evaluation.exploitability = grader.exploitability()
    if args.exploit or not (args.no_exact or evaluation.exploitability):
        evaluation.exploiter = grader.lower_bound(args.exploit_steps)
    if args.json:
        say_verbatim(to_json(evaluation))
        return
    if not slow or any(result.exact for result in evaluation.results):
        show_matches(evaluation, by_place=True, simulated=not slow)
    show_figures(evaluation)


def run_audit(args: Namespace, rules: Rules, agent: Agent, notes: list[str]) -> None:
    refuse_flags(args, _NOT_OF_AN_AUDIT, "an audit, which --choices caps")
    choices = args.choices or AUDIT_CHOICES
    solve_in_view(two_player_rules(rules, "an audit"))
    asking = asking_from(args, args.out and args.out / "choices.jsonl")
    with progress_bar("Asking for choices") as advance:

        def progress(share: float) -> None:
            advance(share, status=f"{round(share * choices):,} of at most {choices:,}")

        found = audit(
            rules, agent.policy, choices=choices, seed=args.seed, progress=progress, **asking
        )
    report = to_json({"agent": args.agent, **as_plain(found), "notes": notes})
    if args.out:
        write_atomically(args.out / "audit.json", report)
    if folder := args.plots or args.out:
        folder.mkdir(parents=True, exist_ok=True)
        picture = free_path(folder / "strategy.png")
        draw_strategy(picture, args.agent, found.counted_charts(), rules, audited=True)
        note(f"Drew {picture}")
    if args.json:
        say_verbatim(report)
    else:
        show_audit(args.agent, found)


def run_series(args: Namespace, rules: Rules) -> None:
    refuse_flags(args, _NOT_OF_A_SERIES, "a series: its size is --episodes")
    checked_series(rules, args.series)
    against, regrets = list(dict.fromkeys(args.against or POPULATIONS)), {}
    agents, notes = seat_agents([args.agent, *against], rules, keep_pools=True)
    agent = agents[args.agent].policy
    episodes = episodes_for(agent, args.series, args.episodes)
    if not is_actor(agent):
        refuse_flags(args, ("workers", "resume"), "a policy's series, which take seconds")
    else:
        opponents = [agents[spec].policy for spec in against]
        calls = sum(_choices_a_deal(rules, it) for it in opponents) * episodes * args.series
        note(f"Expect about {calls:,.0f} choices, if it ends deals as soon as random play does.")
    folder = args.out or args.plots or new_folder(Path("runs"), "series")
    folder.mkdir(parents=True, exist_ok=True)
    size: dict[str, Any] = {"series": args.series, "episodes": episodes, "seed": args.seed}
    for number, spec in enumerate(against, start=1):
        options: dict[str, Any] = size | {"exposure": not args.no_exact}
        if is_actor(agent):
            options |= asking_from(args, folder / f"choices-{number}.jsonl")
        with progress_bar(f"Playing {spec}") as advance:
            regrets[spec] = regret(rules, agent, agents[spec].policy, progress=advance, **options)
    about = {"agent": args.agent, "rules": rules, "series": args.series, "notes": notes}
    report = to_json(about | {"populations_version": POPULATIONS_VERSION, "regrets": regrets})
    saved = free_path(folder / "regret.json")
    path = free_path((args.plots or folder) / "regret.png")
    write_atomically(saved, report)
    if args.json:
        say_verbatim(report)
    else:
        show_regrets(args.agent, rules, regrets)
    lines = {spec: {args.agent: it} for spec, it in regrets.items()}
    if not why_no_quick_equilibrium(rules) and args.agent != "nash":
        solve_in_view(rules)
        size |= {"episodes": max(24, _BASELINE_DEALS // args.series), "exposure": False}
        for spec, each in lines.items():
            each["nash"] = regret(rules, load("nash", rules), agents[spec].policy, **size)
    path.parent.mkdir(parents=True, exist_ok=True)
    draw_regrets(path, rules, lines)
    note(f"Wrote {saved}, and drew {path}")


def _choices_a_deal(rules: Rules, opponent: Player) -> float:
    deals, coin = 2000, FixedChance(0.5)
    return len(Collector(rules, deals).play(coin, seeded(0), opponent).made_by(coin)) / deals
