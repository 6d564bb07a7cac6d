"""Which form a policy is stored in: a network as itself, and anything else as tables."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from smackdown_agents.graph import BareGraph, Exportable
from smackdown_agents.network import NeuralPolicy
from smackdown_agents.one_hot import OneHotNetwork
from smackdown_agents.onnx_runtime import GraphError
from smackdown_env.errors import SmackdownError
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.naming import describe_game
from smackdown_env.game.rules import Rules, per_deal, same_game
from smackdown_env.game.task import Task
from smackdown_env.policies.for_each_game import MadeForEach
from smackdown_env.policies.policy import AtOneGame, PlainPolicy, as_plain_policy
from smackdown_env.policies.seating import Player, Pool

_MOST_TABLES = 20_000


class GameByGame(MadeForEach):
    """A stored policy for each of some games, where no one network could be stored for them all."""

    def __init__(self, policies: Mapping[Rules, PlainPolicy]) -> None:
        super().__init__(self._refuse, self.at)
        self.made = {per_deal(rules): policy for rules, policy in policies.items()}
        self.symmetric = all(it.symmetric for it in policies.values())

    def _refuse(self, rules: Rules) -> None:
        raise SmackdownError(
            f"{self.name} is stored as a table for each of {len(self.made):,} games, and "
            f"{describe_game(rules)} is not one of them: only a network plays any game"
        )


def storable(
    player: Player, task: Task, most_entries: int | None = None, also: Sequence[Task] = ()
) -> PlainPolicy:
    """The same policy, in a form that `pack` takes: as it is, or else as a table for each game of
    the task, and of those that it is `also` to play."""
    network = player.policy if isinstance(player, AtOneGame) else player
    if isinstance(network, NeuralPolicy) and network.encoding == ANY_GAME:
        return network
    if not (rules := task.game):
        if len(task.games) > _MOST_TABLES:
            raise SmackdownError(
                f"this policy can be stored only as a table for each game, and {task} has over "
                f"{_MOST_TABLES:,} games: see smackdown_training.module_policy"
            )
        games = dict.fromkeys(game for it in (task, *also) for game in it.games)
        return GameByGame({it: storable(player, Task.of(it), most_entries) for it in games})
    if isinstance(player, NeuralPolicy | OneHotNetwork) and _fits(player, rules):
        return player
    return _as_tables(player, rules, most_entries)


def _as_tables(player: Player, rules: Rules, most_entries: int | None) -> PlainPolicy:
    if not isinstance(player, Pool) and as_plain_policy(player).encoding.series:
        raise SmackdownError(
            "a policy for series can be stored only as a network under its own rules: "
            "see smackdown_training.module_policy"
        )
    # The solver loads Numba, which networks do without.
    from smackdown_env.solver import tabulate
    from smackdown_env.solver.core.tabular import TabularPolicy
    from smackdown_env.solver.grading.mixing import Mixture, as_one_policy
    from smackdown_env.solver.limits import why_no_table

    policy = as_one_policy(player, rules)
    if isinstance(policy, TabularPolicy) and _fits(policy, rules):
        return policy
    if isinstance(policy, Mixture) and _fits(policy, rules):
        members = [storable(it, Task.of(rules), most_entries) for it in policy.pool.policies]
        return Mixture(rules, Pool(members, policy.pool.weights))
    if reason := why_no_table(rules, policy.symmetric, most_entries):
        raise SmackdownError(f"this policy can be stored only as a table, and {reason}")
    return tabulate(rules, policy)


def exported(policy: Any, task: Task, most_entries: int | None = None) -> PlainPolicy:
    """A `storable` policy, with each module in it as a graph, or else at one game as a table."""
    if isinstance(policy, Exportable):
        try:
            return policy.graph()
        except GraphError as error:
            why = f"the network cannot be stored as an ONNX graph, since {error}"
        if not task.game:
            raise SmackdownError(f"{why}; and a table would not play other games")
        try:
            return _as_tables(policy, task.game, most_entries)
        except SmackdownError as error:
            advice = str(error).replace(
                "use symmetrised(policy)", "give module_policy symmetric=True"
            )
            raise SmackdownError(f"{why}; {advice}") from None
    if isinstance(policy, GameByGame):
        return GameByGame({it: exported(own, Task.of(it)) for it, own in policy.made.items()})
    if pool := getattr(policy, "pool", None):
        members = [exported(it, task, most_entries) for it in pool.policies]
        return cast(PlainPolicy, type(policy)(task.game, Pool(members, pool.weights)))
    return cast(PlainPolicy, policy)


def _fits(policy: PlainPolicy, rules: Rules) -> bool:
    """Whether it would come back the same from a file that names `rules`."""
    if isinstance(policy, BareGraph):
        return policy.encoding.size(rules) == policy.runner.width
    if isinstance(policy, NeuralPolicy) and policy.made_for:
        own = policy.made_for
        return own.deck == rules.deck and bool(own.wager) == bool(rules.wager)
    return policy.made_for is not None and same_game(policy.made_for, rules)
