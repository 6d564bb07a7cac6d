"""The deals of a match in which an actor plays, one at a time on the plain engine."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from smackdown_env.errors import SmackdownError
from smackdown_env.game.cards import DECK
from smackdown_env.game.engine import Game
from smackdown_env.game.rules import HAND_SIZE, Rules
from smackdown_env.game.shuffles import ChosenDeal
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.seating import AnyAgent, Player, SeatsAtOneTable, move_of
from smackdown_env.solver.advantage import chosen_from
from smackdown_env.solver.baseline import scores_without_luck
from smackdown_env.solver.core.examination import NotAFunctionError
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.mixing import as_one_policy

_MOST_DECKS = 1_000_000


def play_one_by_one(
    rules: Rules, everyone: Sequence[AnyAgent], decks: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The payoffs and the scores of the first of `everyone`, as `[its place, deck]`."""
    players = rules.num_players
    if decks > _MOST_DECKS:
        raise SmackdownError(f"a match with an actor has at most {_MOST_DECKS * players:,} deals")
    seats = SeatsAtOneTable(rules, everyone, players)
    actors = [player for player, agent in enumerate(everyone) if is_actor(agent)]
    watched = actors[0] if players == 2 and len(actors) == 1 else None
    payoffs, turns = np.zeros((players, decks)), np.zeros((players, decks), dtype=np.int64)
    made = []
    for deck in range(decks):
        cards = rng.permutation(DECK).tolist()
        for place in range(players):
            seated = seats.draw(rng)[0]
            game = Game(rules, rng, _with_agent_in(place, cards, players))
            game.skip_forced()
            while not game.showdown:
                action = move_of(seated[game.mover], game, rng)
                if game.mover == watched:
                    made.append((2 * deck + game.place_of(watched), game.view(watched), action))
                game.play(action)
                game.skip_forced()
            payoffs[place, deck], turns[place, deck] = game.showdown.payoffs[0], game.deal.turn
    if watched is None:
        return payoffs, payoffs
    # The solver's deals are numbered from the actor's side, which may be the opponent's.
    sign, order = (1, slice(None)) if watched == 0 else (-1, slice(None, None, -1))
    by_deal = sign * payoffs[order].T.ravel(), turns[order].T.ravel()
    try:
        policy = as_one_policy(cast(Player, everyone[1 - watched]), rules)
        scores = scores_without_luck(rules, policy, chosen_from(rules, made), *by_deal)
    except NotAFunctionError:  # the solver cannot stand in for a policy that samples inside
        return payoffs, payoffs
    return payoffs, sign * scores.reshape(decks, 2).T[order]


def _with_agent_in(place: int, cards: list[int], players: int) -> ChosenDeal:
    """Each place gets the same cards, whichever of them player 0 has."""
    dealt, shift = HAND_SIZE * players, HAND_SIZE * place
    by_player = cards[shift:dealt] + cards[:shift] + cards[dealt:]
    return ChosenDeal(players, (-place - 1) % players, dict(enumerate(by_player)))
