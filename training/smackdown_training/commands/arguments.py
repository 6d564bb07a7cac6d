"""The command line's verbs and flags. This imports nothing heavy, so that `--help` is quick."""

import argparse
import math
import textwrap
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from smackdown_agents.kinds import ALL_FORMS
from smackdown_training.settings.numbers import EXPLOITER_STEPS, MAX_DEALS, read_real, read_whole

_SPECS = f"An AGENT is one of {ALL_FORMS}."

_TRAINING = """\
algorithms:
  ppo (the default), a2c and dqn, which are Stable-Baselines3's; mmd, nfsp and psro, which are ours;
  ed, which reads the rules and is a ceiling; or <module>:<name>, for a learner of your own

common settings:
  algorithm=mmd          one of those above
  rules=bluff            classic (the default), trap, bluff, tiny, such as test-17, or a config
  rules=train            a thousand games at once, graded on the 200 of validation
  num_players=3          2 to 12; also wager, penalty, max_rounds and deck
  steps=2e6              how long to learn; or seconds=30
  opponents=eager        an agent, or self (the default)
  hidden=[64,64]         the network's layers
  learning_rate=3e-3     a run's config.yaml lists every setting

example:
  smackdown train rules=bluff algorithm=mmd --out runs/first"""


class _Formatter(argparse.HelpFormatter):
    def _fill_text(self, text: str, width: int, indent: str) -> str:
        """Text that has its own line breaks keeps them."""
        return textwrap.indent(text if "\n" in text else textwrap.fill(text, width), indent)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def _number(
    read: Callable[[str], float], least: float, most: float = math.inf
) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            number = read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{text!r} {error}") from None
        if number < least:
            raise argparse.ArgumentTypeError(f"{text!r} must be at least {least}")
        if number > most:
            raise argparse.ArgumentTypeError(f"{text!r} is over the limit of {most:,}")
        return number

    return convert


_COUNT, _WHOLE, _REAL = _number(read_whole, 1), _number(read_whole, 0), _number(read_real, 0)
_DEALS, _PORT = _number(read_whole, 1, MAX_DEALS), _number(read_whole, 0, 65535)


def _rounds(text: str) -> float | str:
    return text if text.lower() in ("null", "none") else _COUNT(text)


def _path(text: str) -> Path:
    try:
        return Path(text).expanduser()
    except RuntimeError:  # it starts with ~, but names no user
        return Path(text)


def _add_rules(
    parser: argparse.ArgumentParser, default: str = "classic", lists: bool = False
) -> None:
    add = parser.add_argument_group("rules").add_argument
    add(
        "--rules",
        metavar="NAME",
        help=f"classic, trap, bluff, tiny, such as test-17, {'a list such as test, ' * lists}"
        f"or a config or run folder (default: {default})",
    )
    add("--players", dest="num_players", type=_WHOLE, metavar="N", help="2 to 12")
    add("--penalty", type=_REAL, metavar="X", help="extra stakes that a beaten declarer pays")
    add("--wager", type=_REAL, metavar="X", help="extra stakes that a declaration bets")
    add("--max-rounds", type=_rounds, metavar="N", help="rounds after which all show, or null")
    add("--deck", metavar="WORD", help="such as Q-K-A_suits4_hand1_K.A.K-A")


def _add_against(parser: argparse.ArgumentParser, seating: str) -> None:
    about = f"{seating} (default: eager)"
    parser.add_argument("--against", nargs="+", action="extend", metavar="AGENT", help=about)


def _add_deals(add: Callable[..., object]) -> None:
    add("--deals", type=_DEALS, metavar="N", help="a match (default: 400000; 1000 with an actor)")


def _add_seed_and_json(add: Callable[..., object]) -> None:
    add("--seed", type=_WHOLE, default=0, metavar="N", help="of the shuffles (default: 0)")
    add("--json", action="store_true", help="print JSON in place of tables")


def _train(parser: argparse.ArgumentParser) -> None:
    """Train an agent, and write a run folder."""
    add, parser.epilog = parser.add_argument, _TRAINING
    add("overrides", nargs="*", metavar="key=value", help="a setting, such as rules=trap")
    add("--config", type=_path, metavar="FILE", help="a YAML file of settings")
    add("--seed", metavar="N", help="the same as seed=N")
    _add_rules(parser, lists=True)
    add("--out", type=_path, metavar="DIR", help="a new or empty folder (default: one in runs/)")
    add("--resume", type=_path, metavar="DIR", help="carry on the run in this folder")
    add("--trust-code", action="store_true", help="let --resume run code that the run names")


def _evaluate(parser: argparse.ArgumentParser) -> None:
    """Measure an agent: by play, and exactly wherever the solver can."""
    add, parser.epilog = parser.add_argument, _SPECS
    add("agent", metavar="AGENT")
    _add_against(parser, "one for each other seat, or else each fills a table of its own")
    _add_rules(parser, "the agent's own, else classic", lists=True)
    _add_seed_and_json(add)
    add("--no-exact", action="store_true", help="only simulate")
    add("--plots", type=_path, metavar="DIR", help="draw the agent's pictures in this folder")

    def job(title: str, example: str) -> Any:
        return parser.add_argument_group(title, f"smackdown evaluate {example}\n").add_argument

    add = job("1. a policy's exact figures, and matches", "mmd-bluff --against eager nash")
    _add_deals(add)
    add("--tolerance", type=_REAL, metavar="X", help="insist on bounds this close; 0 for exact")
    add("--symmetrised", action="store_true", help="sort interchangeable ranks before asking it")
    add("--exploit", action="store_true", help="train an exploiter, for a lower bound")
    add("--exploit-steps", type=_COUNT, default=EXPLOITER_STEPS, metavar="N", help="(default: 8e6)")
    job("2. a list of games, each graded exactly", "mmd-train --rules test")
    add = job("3. an audit, which grades any agent by its choices", "mmd-bluff --choices 2000")
    add("--choices", type=_COUNT, metavar="N", help="the most to ask for (an actor's: 2000)")
    add("--workers", type=_COUNT, metavar="N", help="deals, or series, to ask about at once")
    add("--out", type=_path, metavar="DIR", help="for the choices, or an hf: agent's answers")
    add("--resume", action="store_true", help="go on from the log in --out")
    add = job("4. series, for agents that adapt to an opponent", "ppo-bluff-series --series 50")
    add("--series", type=_COUNT, metavar="N", help="deals in each (against: known and unseen)")
    add("--episodes", type=_COUNT, metavar="N", help="series (default: 2000; an actor's: 20)")


def _explain(parser: argparse.ArgumentParser) -> None:
    """Say what an agent does with one hand, and what each action is worth."""
    add, parser.epilog = parser.add_argument, _SPECS
    add("agent", metavar="AGENT")
    add("hand", nargs="+", metavar="HAND", help='such as "4 7 9 Q K K"; its size tells the round')
    add("--place", type=_WHOLE, default=0, metavar="N", help="the first mover has 0 (default: 0)")
    add("--against", metavar="AGENT", help="who the others are (default: the agent too)")
    add("--answering", action="store_true", help="the choice is to call a wager or fold")
    add("--best-plays-on", action="store_true", help="the best response finishes the deal")
    add("--declarer", type=_WHOLE, metavar="N", help="whose wager, at three or more players")
    _add_rules(parser, "the agent's own, else classic")
    add("--horizon", type=_COUNT, metavar="N", help="in a long game, the largest hand to consider")
    add("--seed", type=_WHOLE, default=0, metavar="N", help="of simulated deals (default: 0)")
    add("--json", action="store_true", help="print JSON in place of sentences")


def _replay(parser: argparse.ArgumentParser) -> None:
    """Check and draw the deals in a file of records."""
    add = parser.add_argument
    add("file", type=_path, metavar="FILE", help="one record a line, as text or JSON")
    add("--view", type=_WHOLE, metavar="PLACE", help="show only what this place saw")
    add("--every-move", action="store_true", help="draw each move, and not just the end")


def _web(parser: argparse.ArgumentParser) -> None:
    """Play and explore in a browser."""
    add, parser.epilog = parser.add_argument, _SPECS
    add("agents", nargs="*", metavar="AGENT", help="offered beside the scripted and pretrained")
    _add_rules(parser, "the first agent's own, else classic")
    add("--port", type=_PORT, default=8765, metavar="N", help="0 for any free one (default: 8765)")
    add("--no-browser", action="store_true", help="do not open the page")


def _tournament(parser: argparse.ArgumentParser) -> None:
    """Play every agent against every other."""
    add, parser.epilog = parser.add_argument, _SPECS
    add("agents", nargs="+", metavar="AGENT")
    _add_rules(parser)
    _add_deals(add)
    _add_seed_and_json(add)
    add("--out", type=_path, metavar="DIR", help="for CSV, JSON and heat map (default: in runs/)")


def _solve(parser: argparse.ArgumentParser) -> None:
    """Find an equilibrium: at two players, or at any table with a small deck."""
    add = parser.add_argument
    _add_rules(parser)
    add("--tolerance", type=_REAL, metavar="X", help="the exploitability to reach")
    add("--seconds", type=_REAL, metavar="X", help="then stop (default: 120 at 3 or more players)")
    add("--memory-gb", type=_REAL, default=4.0, metavar="X", help="the limit (default: 4)")
    add("--out", type=_path, metavar="FILE", help="a new policy file (default: in runs/)")


def _play(parser: argparse.ArgumentParser) -> None:
    """Play in the terminal."""
    add, parser.epilog = parser.add_argument, _SPECS
    _add_against(parser, "one for all other seats, or one for each")
    _add_rules(parser, "the first opponent's own, else classic")
    add("--adviser", metavar="AGENT", help="who gives hints (default: nash, else the opponent)")
    add("--deals", type=_COUNT, metavar="N", help="stop after this many")
    add("--seed", type=_WHOLE, metavar="N", help="for the same cards again")


def _positions(parser: argparse.ArgumentParser) -> None:
    """Write prompts with the equilibrium's answers, as JSON Lines, for a language model."""
    add = parser.add_argument
    add("games", nargs="*", metavar="GAME", help="such as tiny or test-17; or train or test")
    _add_rules(parser, lists=True)
    add("--count", type=_COUNT, default=20_000, metavar="N", help="rows (default: 20000)")
    add("--seed", type=_WHOLE, default=0, metavar="N", help="(default: 0)")
    add("--unnamed-combination", action="store_true", help="prompts do not name the hand's")
    add("--out", type=_path, metavar="FILE", help="a new file (default: print them)")


def _sweep(parser: argparse.ArgumentParser) -> None:
    """Train a grid of settings and seeds."""
    add = parser.add_argument
    add("file", type=_path, metavar="FILE", help="a sweep file, such as configs/sweep.yaml")
    add("--out", type=_path, metavar="DIR", help="(default: sweeps/ and the file's name)")
    add("--workers", type=_COUNT, metavar="N", help="local trials at once (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


_VERBS = _train, _evaluate, _explain, _tournament, _solve, _play, _web, _replay, _sweep, _positions


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    # Abbreviations are off: one that works today could become ambiguous with a later flag.
    parser = _Parser("smackdown", description="Laying the Smackdown.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"smackdown {version('smackdown')}")
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="COMMAND")
    for add_flags in _VERBS:
        name, about = add_flags.__name__.lstrip("_"), add_flags.__doc__
        add_flags(
            verbs.add_parser(
                name, help=about, description=about, allow_abbrev=False, formatter_class=_Formatter
            )
        )
    if list(words[:1]) == ["audit"]:
        parser.error("an audit is `smackdown evaluate AGENT --choices 2000`")
    if words and words[0] in verbs.choices:  # so that flags and overrides may come in any order
        start = argparse.Namespace(verb=words[0])
        return verbs.choices[words[0]].parse_intermixed_args(words[1:], start)
    return parser.parse_args(words or ["--help"])
