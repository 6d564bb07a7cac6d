"""`smackdown tournament`."""

from argparse import Namespace
from pathlib import Path

from smackdown_env.errors import SmackdownError
from smackdown_env.storage import write_atomically
from smackdown_training.commands.flags import rules_from
from smackdown_training.console import note, say_verbatim
from smackdown_training.evaluation.as_data import to_json
from smackdown_training.evaluation.entrants import deals_for, entrants, notes_of
from smackdown_training.evaluation.tournament import play_tournament
from smackdown_training.reports.pictures import draw_heat_map
from smackdown_training.reports.text import show_tournament
from smackdown_training.runs.folder import new_folder

MAX_AGENTS = 64


def run(args: Namespace) -> None:
    rules = rules_from(args)
    if not 2 <= len(set(args.agents)) == len(args.agents) <= MAX_AGENTS:
        raise SmackdownError(f"a tournament takes 2 to {MAX_AGENTS} agents, each named once")
    agents = entrants(args.agents, rules)
    notes, deals = notes_of(agents.values()), deals_for(agents.values(), args.deals)
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)
        if any(args.out.glob("tournament.*")):
            raise SmackdownError(f"{args.out} holds a tournament already: choose another --out")
    tournament = play_tournament(rules, agents, deals, args.seed, notes)
    for text in tournament.notes[len(notes) :]:
        note(f"note: {text}")
    folder = args.out or new_folder(Path("runs"), "tournament")
    write_atomically(folder / "tournament.json", to_json(tournament))
    draw_heat_map(folder / "tournament.png", tournament)
    if args.json:
        say_verbatim(to_json(tournament))
    else:
        show_tournament(tournament)
    note(f"Wrote tournament.json, .csv, .png and .pdf in {folder}")
