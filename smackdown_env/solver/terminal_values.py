"""Which of the three methods computes a game's terminal values."""

from collections.abc import Callable, Mapping, Sequence

from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.progress import Progress, part_of
from smackdown_env.solver.core.tabular import strategy_of
from smackdown_env.solver.core.tree import PublicTree, Reach, TerminalValues, ValuesAndBeliefs
from smackdown_env.solver.core.two_players import TwoPlayerValues, values_against
from smackdown_env.solver.many_players import fourier
from smackdown_env.solver.many_players.small_decks import SmallDeckValues


def terminal_values(
    tree: PublicTree, place: int, reaches: Sequence[Reach] | Mapping[int, Reach]
) -> ValuesAndBeliefs:
    """At two players, or with a small deck. Only the other places' `reaches` are read."""
    if len(tree.places) == 2:
        return TwoPlayerValues(tree, place, reaches[1 - place])
    return SmallDeckValues(tree, place, reaches)


def terminals_by_place(
    tree: PublicTree, policies: Sequence[PlainPolicy], progress: Progress
) -> Callable[[int], TerminalValues]:
    """For any place, its values when each other place plays its entry of `policies`."""
    if len(tree.places) == 2:  # in a long game, two reaches at once would double the memory
        return lambda at: values_against(tree, at, strategy_of(tree, policies[1 - at], 1 - at))
    reaches = [tree.reach(strategy_of(tree, policies[place], place)) for place in tree.places]
    if fourier.is_needed(tree.rules):
        return fourier.standard_deck_values(tree, reaches, progress).__getitem__
    return lambda at: SmallDeckValues(tree, at, reaches, part_of(progress, at, len(reaches)))
