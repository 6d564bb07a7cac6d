"""Which of the three methods works out the showdowns of a game."""

from collections.abc import Callable, Mapping, Sequence

from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.duel import Duel, duel_against
from smackdown_env.solver.core.scope import FullProspects, Progress, Prospects, Reach, Scope
from smackdown_env.solver.core.strategy import plan_of
from smackdown_env.solver.limits import needs_symmetry
from smackdown_env.solver.many_players.fourier import table_prospects
from smackdown_env.solver.many_players.small_decks import SmallTable


def full_prospects(
    scope: Scope,
    place: int,
    reaches: Sequence[Reach] | Mapping[int, Reach],
    progress: Progress | None = None,
) -> FullProspects:
    """At two players, or with a small deck. Only the other places' `reaches` are read."""
    if len(scope.places) == 2:
        return Duel(scope, place, reaches[1 - place])
    return SmallTable(scope, place, reaches, progress)


def prospects_against(
    scope: Scope, policies: Sequence[PlainPolicy], progress: Progress | None
) -> Callable[[int], Prospects]:
    """For any place, its prospects when each other place plays its entry of `policies`."""
    if len(scope.places) == 2:  # in a long game, two reaches at once would double the memory
        return lambda at: duel_against(scope, at, plan_of(scope, policies[1 - at], 1 - at))
    reaches = [scope.reach(plan_of(scope, policies[place], place)) for place in scope.places]
    if needs_symmetry(scope.rules):
        return table_prospects(scope, reaches, progress).__getitem__
    return lambda at: SmallTable(scope, at, reaches, part_of(progress, at, len(reaches)))


def part_of(progress: Progress | None, done: int, parts: int) -> Progress | None:
    """For the next of some equal `parts` of the work."""
    return progress and (lambda share: progress((done + share) / parts))
