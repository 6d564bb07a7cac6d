"""`smackdown evaluate AGENT --series N`."""

from argparse import Namespace
from pathlib import Path

from smackdown_agents.styles import POPULATIONS, POPULATIONS_VERSION
from smackdown_env.game.rules import Rules
from smackdown_env.game.series import checked_series
from smackdown_training.commands.seating import refuse_flags, seat_agents
from smackdown_training.console import note, progress_bar, say_verbatim
from smackdown_training.evaluation.regret import regret
from smackdown_training.evaluation.results import to_json
from smackdown_training.reports.figures import free_path
from smackdown_training.reports.pictures import draw_regrets
from smackdown_training.reports.text import show_regrets
from smackdown_training.runs.folder import new_folder

_NOT_OF_A_SERIES = ("choices", "deals", "tolerance", "symmetrised", "exploit", "workers")


def run_series(args: Namespace, rules: Rules) -> None:
    refuse_flags(args, _NOT_OF_A_SERIES, "a series: its size is --episodes")
    checked_series(rules, args.series)
    against, regrets = args.against or list(POPULATIONS), {}
    agents, notes = seat_agents([args.agent, *against], rules, keep_pools=True)
    if folder := args.out or args.plots:
        folder.mkdir(parents=True, exist_ok=True)
    size = {
        "series": args.series,
        "episodes": args.episodes,
        "seed": args.seed,
        "exposure": not args.no_exact,
    }
    for spec in dict.fromkeys(against):
        with progress_bar(f"Playing {spec}") as advance:
            pair = agents[args.agent].policy, agents[spec].policy
            regrets[spec] = regret(rules, *pair, progress=advance, **size)
    about = {"agent": args.agent, "rules": rules, "series": args.series, "notes": notes}
    report = to_json(about | {"populations_version": POPULATIONS_VERSION, "regrets": regrets})
    if args.json:
        say_verbatim(report)
    else:
        show_regrets(args.agent, rules, regrets)
    path = free_path((folder or new_folder(Path("runs"), "series")) / "regret.png")
    draw_regrets(path, args.agent, rules, regrets)
    note(f"Drew {path}")
