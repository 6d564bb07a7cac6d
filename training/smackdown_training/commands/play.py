"""`smackdown play`: a person against agents, in the terminal."""

import io
import itertools
import sys
from argparse import Namespace
from contextlib import suppress

from smackdown_agents.scripted import eager_is_perfect
from smackdown_agents.specs import load, own_task
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.actions import DECLARE, PASS, Action
from smackdown_env.game.naming import describe_rules
from smackdown_env.game.task import Task
from smackdown_env.game.words import verbs
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import for_each_seat
from smackdown_env.render.scene import draw_text
from smackdown_env.solver.limits import why_no_quick_equilibrium
from smackdown_training.commands.flags import rules_from
from smackdown_training.console import say
from smackdown_training.evaluation.entrants import entrants
from smackdown_training.playing.human_game import HumanGame, Position
from smackdown_training.reports.text import reasons
from smackdown_training.waiting import solve_with_progress


def run(args: Namespace) -> None:
    against = args.against or ["eager"]
    if args.num_players is None and len(against) > 1:
        args.num_players = len(against) + 1
    own = own_task(against[0])
    rules = rules_from(args, own and Task.of(own.games[0]))  # of a list, its first game
    against = for_each_seat(against, rules.num_players - 1)
    agents = entrants([*against, *filter(None, [args.adviser])], rules)
    adviser = args.adviser or (against[0] if why_no_quick_equilibrium(rules) else "nash")
    opponents = [(spec, agents[spec].policy) for spec in against]
    advice = agents[adviser].policy if adviser in agents else None
    terminal = Terminal(HumanGame(rules, opponents, args.seed), adviser, advice)
    say(f"Playing {describe_rules(rules)}. From weakest to strongest:", "bold")
    say(f"{', '.join(rules.deck.combinations)}. On your turn you draw, then declare or pass.")
    if rules.wager:
        say(f"To declare, with any hand, is to bet {rules.wager:g} more. Whoever folds loses only")
        say("the stake. Those who call show their hands, and the strongest takes the pot.")
    else:
        say("To declare, which needs a combination, makes all show: the strongest takes the pot.")
    if eager_is_perfect(rules):
        say("Here declaring at once is perfect play. For a harder game, add --rules bluff.")
    if rules.penalty:
        say(f"A beaten declarer pays the winner {rules.penalty:g} more.")
    with suppress(EOFError, KeyboardInterrupt):
        terminal.play(args.deals)
    say()
    say(f"Final score {terminal.score()}", "bold")


class Terminal:
    """Quitting raises EOFError."""

    def __init__(self, game: HumanGame, adviser: str, advice: PlainPolicy | None) -> None:
        self._game, self._adviser = game, adviser
        self._advice = advice  # `nash` is found when the first hint is asked for
        if isinstance(sys.stdin, io.TextIOWrapper):
            with suppress(ValueError):  # it is closed, or has been read from
                sys.stdin.reconfigure(errors="replace")

    def score(self) -> str:
        deals = self._game.deals
        named = zip(self._game.names, self._game.totals, strict=True)
        totals = ", ".join(f"{name} {total:+g}" for name, total in named)
        return f"after {deals} deal{'' if deals == 1 else 's'}: {totals}"

    def play(self, deals: int | None) -> None:
        for number in itertools.count(1):
            say()
            say(f"Deal {number}", "bold")
            self._play_deal()
            if number == deals:
                return
            while answer := self._read("Enter for the next deal, or (q)uit: "):
                say(f"{shown(answer)} is not a choice here.")
            self._game.deal()

    def _play_deal(self) -> None:
        game, told = self._game, 0
        while True:
            for event in game.events[told:]:
                say(event)
            told = len(game.events)
            say()
            for line in draw_text(game.scene).split("\n"):
                say(line, "yellow" if line.startswith("*") else "")
            if game.position is None:
                say(f"Score {self.score()}", "bold")
                return
            game.move(self._your_move(game.position))

    def _your_move(self, position: Position) -> Action:
        yes, no = verbs(position.declarer is not None)
        moves = {yes: DECLARE, yes[0]: DECLARE, no: PASS, no[0]: PASS}
        prompt = f"({yes[0]}){yes[1:]}, ({no[0]}){no[1:]}, (h)int or (q)uit: "
        while (answer := self._read(prompt)) not in moves:
            if answer in ("h", "hint", "?"):
                self._hint(position)
            else:
                say(f"{shown(answer)} is not a choice here.")
        return moves[answer]

    def _hint(self, position: Position) -> None:
        game = self._game
        solve_with_progress(game.rules)
        self._advice = self._advice or load(self._adviser, game.rules)
        # The solver cannot see into an actor, so the adviser stands in for it.
        against = [self._advice if is_actor(it) else it for it in game.policies]
        names = zip(game.names[1:], game.policies, strict=True)
        try:
            found = position.explained(game.rules, self._advice, against, equilibrium=True)
        except SmackdownError as error:
            say(f"No hint: {error}")
            return
        for line in reasons(
            found,
            self._adviser,
            ", ".join(self._adviser if is_actor(it) else name for name, it in names),
        ):
            say(line, "cyan")

    def _read(self, prompt: str) -> str:
        if sys.stdin is None or sys.stdin.closed:
            raise EOFError
        try:
            answer = input(prompt).strip().lower()
        except BrokenPipeError:
            raise EOFError from None
        if answer in ("q", "quit", "exit"):
            raise EOFError
        return answer
