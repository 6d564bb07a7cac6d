"""`smackdown evaluate`."""

from argparse import Namespace

from smackdown_agents.extras import require_extra
from smackdown_agents.specs import own_rules
from smackdown_training.commands.seating import rules_from, seat_agents
from smackdown_training.console import note
from smackdown_training.evaluation.grades import Grader
from smackdown_training.evaluation.tables import show_evaluation


def run(args: Namespace) -> None:
    if args.exploit:
        require_extra("train", "--exploit")
    rules, against = rules_from(args, own_rules(args.agent)), args.against or ["eager"]
    agents, notes = seat_agents([args.agent, *against], rules)
    if args.plots:
        args.plots.mkdir(parents=True, exist_ok=True)
    agent, opponents = agents[args.agent], [(spec, agents[spec].policy) for spec in against]
    grader = Grader(rules, agent.policy, args.deals, args.seed, not args.no_exact, args.tolerance)
    one_table = len(opponents) == rules.num_players - 1
    tables = [opponents] if one_table else [[each] for each in opponents]
    evaluation = grader.evaluation(args.agent, [grader.against(each) for each in tables], notes)
    if args.exploit:
        evaluation.exploiter = grader.exploited(args.exploit_steps)
    if args.json:
        print(evaluation.to_json(), end="")
    else:
        show_evaluation(evaluation, by_place=True)
    if args.plots:
        from smackdown_training.evaluation.pictures import draw_agent  # loads Matplotlib

        drawn = draw_agent(args.plots, args.agent, agent, rules)
        note(f"Drew {' and '.join(map(str, drawn))}")
