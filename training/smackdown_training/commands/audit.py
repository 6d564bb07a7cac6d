"""`smackdown evaluate AGENT --choices N`."""

from argparse import Namespace

from smackdown_agents.files import Agent
from smackdown_env.game.rules import Rules
from smackdown_env.solver.limits import two_player_rules
from smackdown_env.storage.writing import write_atomically
from smackdown_training.commands.seating import asking_from, refuse_flags
from smackdown_training.console import note, progress_bar, say_verbatim
from smackdown_training.evaluation.audit import audit
from smackdown_training.evaluation.results import as_plain, to_json
from smackdown_training.reports.text import show_audit
from smackdown_training.settings.numbers import AUDIT_CHOICES
from smackdown_training.waiting import solve_in_view

_NOT_OF_AN_AUDIT = ("against", "deals", "tolerance", "symmetrised", "exploit")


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
        from smackdown_training.reports.figures import free_path  # loads Matplotlib
        from smackdown_training.reports.pictures import draw_strategy

        folder.mkdir(parents=True, exist_ok=True)
        draw_strategy(
            picture := free_path(folder / "strategy.png"), args.agent, found.charts, rules
        )
        note(f"Drew {picture}")
    if args.json:
        say_verbatim(report)
    else:
        show_audit(args.agent, found)
