"""`smackdown play`: a person at the table, in the terminal."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from smackdown_agents.nash import has_quick_equilibrium, nash
from smackdown_agents.specs import own_rules
from smackdown_env.actions import MAY_DECLARE, Action, as_action
from smackdown_env.cards import RANK_NAMES
from smackdown_env.deal import seeded
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game import Game
from smackdown_env.policy import Policy, ask, choose
from smackdown_env.render.scene import look_at
from smackdown_env.render.text import draw_text
from smackdown_env.rules import Rules, describe_rules, per_deal
from smackdown_training.commands.seating import rules_from, seat_agents
from smackdown_training.console import say

YOU = 0


def run(args: Namespace) -> None:
    against = args.against or ["eager"]
    if args.players is None and len(against) > 1:
        args.players = len(against) + 1
    rules = rules_from(args, own_rules(against[0]))
    seats = rules.num_players - 1
    if len(against) not in (1, seats):
        raise SmackdownError(f"{len(against)} opponents for {seats + 1} players: give 1 or {seats}")
    agents, _ = seat_agents([*against, *filter(None, [args.adviser])], rules)
    adviser: tuple[str, Callable[[], Policy]] | None = None
    if args.adviser:
        adviser = args.adviser, lambda: agents[args.adviser].policy
    elif has_quick_equilibrium(rules):
        adviser = "nash", partial(nash, rules)  # solved when the first hint is asked for
    opponents = [(spec, agents[spec].policy) for spec in against * (seats // len(against))]
    sitting = Sitting(per_deal(rules), opponents, adviser, args.seed)
    say(f"Playing {describe_rules(rules)}. From weakest to strongest:", "bold")
    say("2-4, 6-8, 2-4-6-8, 3-5-7-9, 10-J-J, Q-K, A-A. With none of them, you pass.")
    if rules.penalty:
        say(f"A beaten declarer pays the winner {rules.penalty:g} more.")
    with suppress(EOFError, KeyboardInterrupt):
        sitting.play(args.deals)
    say()
    say(f"Final score {sitting.score()}", "bold")


class Sitting:
    """Deals played one after another, with a running score. Quitting raises EOFError."""

    def __init__(
        self,
        rules: Rules,
        opponents: Sequence[tuple[str, Policy]],
        adviser: tuple[str, Callable[[], Policy]] | None,
        seed: int | None,
    ) -> None:
        self._rules, self._adviser = rules, adviser
        self._policies = [policy for _, policy in opponents]
        self._names = ["You"]
        for seat, (name, _) in enumerate(opponents, start=1):
            short = name if len(name) <= 20 else f"...{name[-17:]}"
            self._names.append(short if len(opponents) == 1 else f"{seat}:{short}")
        self._cards_rng, self._choices_rng = seeded(seed).spawn(2)
        self._deals, self._totals = 0, [0.0] * rules.num_players

    def score(self) -> str:
        totals = (
            f"{name} {total:+g}" for name, total in zip(self._names, self._totals, strict=True)
        )
        return f"after {self._deals} deal{'' if self._deals == 1 else 's'}: {', '.join(totals)}"

    def play(self, deals: int | None) -> None:
        while True:
            self._play_deal()
            if self._deals == deals:
                return
            while answer := self._read("Enter for the next deal, or (q)uit: "):
                say(f"{shown(answer)} is not a choice here.")

    def _play_deal(self) -> None:
        game = Game(self._rules, self._cards_rng)
        say()
        say(f"Deal {self._deals + 1}", "bold")
        while not game.showdown:
            mover, card = game.mover, RANK_NAMES[game.stock[0]]
            game.play(Action.DRAW)
            move = self._your_move(game, card) if mover == YOU else self._their_move(game)
            game.play(move)
        self._deals += 1
        self._totals = [a + b for a, b in zip(self._totals, game.showdown.payoffs, strict=True)]
        self._show(game)
        say(f"Score {self.score()}", "bold")

    def _their_move(self, game: Game) -> Action:
        move = Action.PASS
        if game.situation(game.mover) == MAY_DECLARE:
            policy = self._policies[game.mover - 1]
            move = as_action(choose(policy, *game.question(), self._choices_rng)[0])
        # A forced pass reads the same as a chosen one, or it would give the hand away.
        verb = "declares" if move == Action.DECLARE else "passes"
        say(f"{self._names[game.mover]} draws and {verb}.")
        return move

    def _your_move(self, game: Game, card: str) -> Action:
        if game.situation(YOU) != MAY_DECLARE:
            say(f"You draw {card}, hold no combination, and pass.")
            return Action.PASS
        say(f"You draw {card}.")
        self._show(game)
        while True:
            answer = self._read("(d)eclare, (p)ass, (h)int or (q)uit: ")
            if answer in ("d", "declare"):
                return Action.DECLARE
            if answer in ("p", "pass"):
                return Action.PASS
            if answer in ("h", "hint", "?"):
                self._hint(game)
            else:
                say(f"{shown(answer)} is not a choice here.")

    def _hint(self, game: Game) -> None:
        if self._adviser is None:
            say("These rules have no default adviser: start with --adviser AGENT.")
            return
        name, policy = self._adviser
        say(f"Asking {name}...")
        chance = ask(policy(), *game.question())[0]
        say(f"With this hand, {name} would declare {chance:.0%} and pass {1 - chance:.0%}.", "cyan")

    def _show(self, game: Game) -> None:
        say()
        for line in draw_text(look_at(game, YOU, self._names)).split("\n"):
            say(line, "yellow" if line.startswith("*") else "")

    def _read(self, prompt: str) -> str:
        answer = input(prompt).strip().lower()
        if answer in ("q", "quit", "exit"):
            raise EOFError
        return answer
