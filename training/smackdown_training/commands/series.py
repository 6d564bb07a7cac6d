"""`smackdown evaluate AGENT --series N`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from smackdown_agents.styles import POPULATIONS, POPULATIONS_VERSION
from smackdown_env.game.rules import Rules
from smackdown_env.game.series import checked_series
from smackdown_env.game.shuffles import seeded
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.policy import FixedChance
from smackdown_env.policies.seating import Player
from smackdown_env.storage.writing import write_atomically
from smackdown_training.commands.seating import asking_from, refuse_flags, seat_agents
from smackdown_training.console import note, progress_bar, say_verbatim
from smackdown_training.evaluation.regret import episodes_for, regret
from smackdown_training.evaluation.results import to_json
from smackdown_training.learners.rollouts.collector import Collector
from smackdown_training.reports.figures import free_path
from smackdown_training.reports.pictures import draw_regrets
from smackdown_training.reports.text import show_regrets
from smackdown_training.runs.folder import new_folder

_NOT_OF_A_SERIES = ("choices", "deals", "tolerance", "symmetrised", "exploit")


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
    size = {"series": args.series, "episodes": episodes, "seed": args.seed}
    for number, spec in enumerate(against, start=1):
        options: dict[str, Any] = size | {"exposure": not args.no_exact}
        if is_actor(agent):
            options |= asking_from(args, folder / f"choices-{number}.jsonl")
        with progress_bar(f"Playing {spec}") as advance:
            regrets[spec] = regret(rules, agent, agents[spec].policy, progress=advance, **options)
    about = {"agent": args.agent, "rules": rules, "series": args.series, "notes": notes}
    report = to_json(about | {"populations_version": POPULATIONS_VERSION, "regrets": regrets})
    write_atomically(saved := free_path(folder / "regret.json"), report)
    if args.json:
        say_verbatim(report)
    else:
        show_regrets(args.agent, rules, regrets)
    path = free_path((args.plots or folder) / "regret.png")
    path.parent.mkdir(parents=True, exist_ok=True)
    draw_regrets(path, args.agent, rules, regrets)
    note(f"Wrote {saved}, and drew {path}")


def _choices_a_deal(rules: Rules, opponent: Player) -> float:
    deals, coin = 2000, FixedChance(0.5)
    return len(Collector(rules, deals).play(coin, seeded(0), opponent).made_by(coin)) / deals
