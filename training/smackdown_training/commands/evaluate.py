"""`smackdown evaluate`."""

import dataclasses
from argparse import Namespace

from smackdown_agents.specs import own_rules
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.policy import Symmetrised, other_rules_note, seated
from smackdown_training.commands.audit import run_audit
from smackdown_training.commands.seating import deals_from, refuse_flags, rules_from, seat_agents
from smackdown_training.console import note, progress_bar, say_verbatim
from smackdown_training.evaluation.grader import Grader
from smackdown_training.evaluation.results import Evaluation, to_json
from smackdown_training.reports.text import show_figures, show_matches


def run(args: Namespace) -> None:
    rules, against = rules_from(args, own_rules(args.agent)), args.against or ["eager"]
    if args.series:
        from smackdown_training.commands.series import run_series  # loads Matplotlib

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
    if not is_actor(agent.policy):
        agent = dataclasses.replace(agent, policy=seated(agent.policy, rules))
        evaluation.caveat = other_rules_note(agent.policy, rules)
    if args.symmetrised and not agent.policy.symmetric:
        agent = dataclasses.replace(agent, policy=Symmetrised(agent.policy))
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
        from smackdown_training.reports.pictures import draw_agent  # loads Matplotlib

        drawn = draw_agent(args.plots, evaluation.agent, agent, rules, keep_others=True)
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
