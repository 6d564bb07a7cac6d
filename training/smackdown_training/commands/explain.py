"""`smackdown explain`."""

from argparse import Namespace

from smackdown_agents.specs import own_task
from smackdown_env.policies.policy import as_plain_policy
from smackdown_env.solver import explain
from smackdown_env.solver.grading.explanation import checked_position
from smackdown_training.commands.flags import rules_from
from smackdown_training.console import say, say_verbatim
from smackdown_training.evaluation.as_data import as_plain, to_json
from smackdown_training.evaluation.entrants import entrants, notes_of
from smackdown_training.reports.text import position, reasons
from smackdown_training.waiting import solve_with_progress


def run(args: Namespace) -> None:
    rules, against = rules_from(args, own_task(args.agent)), args.against or args.agent
    checked_position(rules, args.hand, args.place, args.answering, args.declarer)
    agents = entrants([args.agent, against], rules)
    notes = notes_of(agents.values())
    for agent in agents.values():
        as_plain_policy(agent.policy)
    solve_with_progress(rules)
    found = explain(
        rules,
        agents[args.agent].policy,
        args.hand,
        args.place,
        agents[against].policy,
        answering=args.answering,
        declarer=args.declarer,
        playing_on=None if args.best_plays_on else "policy",
        horizon=args.horizon,
        seed=args.seed,
    )
    if args.json:
        say_verbatim(
            to_json({"agent": args.agent, "against": against, **as_plain(found), "notes": notes})
        )
        return
    say(position(found), "bold")
    for line in reasons(found, args.agent, against, args.best_plays_on):
        say(line)
