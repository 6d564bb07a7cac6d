"""The game for OpenSpiel, as `python_smackdown`. Importing this module registers it.

A game is one deal, and OpenSpiel's players are our places. The information state is our
observation, so a policy learnt there can be graded here.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import ACTIONS, DECLARE, PASS, Action
from smackdown_env.game.cards import RANK_NAMES, RANKS, format_cards, list_cards
from smackdown_env.game.deal import CHANCE
from smackdown_env.game.deck import Deck
from smackdown_env.game.histories import all_passing
from smackdown_env.game.observation import (
    Observations,
    is_answering,
    observation_layout,
    observation_size,
    read_part,
    turns_in,
)
from smackdown_env.game.rules import (
    MAX_PLAYERS,
    Rules,
    describe_game,
    payoff_range,
    resolve_rules,
    same_game,
)
from smackdown_env.game.state import State
from smackdown_env.policies.border import users_code
from smackdown_env.policies.policy import PlainPolicy, Policy
from smackdown_env.policies.seating import Player

try:
    import pyspiel
    from open_spiel.python import policy as spiel_policy
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'smackdown_env.openspiel needs the openspiel extra: pip install ".[openspiel]" in a clone, '
        "or pip install open-spiel",
        name=error.name,
    ) from None

__all__ = ["from_openspiel", "rules_of", "to_openspiel"]

# OpenSpiel needs a default of the right type for each. These leave a rule as the preset has it.
_UNSET: dict[Any, Any] = {int: -1, int | None: -1, float: -1.0, Deck: ""}
_HOUSE_RULES = {it.name: _UNSET[it.type] for it in dataclasses.fields(Rules) if it.type in _UNSET}
_PARAMETERS = {"rules": "classic", "players": 2, "on_tie": "end", **_HOUSE_RULES}

_TYPE = pyspiel.GameType(
    short_name="python_smackdown",
    long_name="Python Laying the Smackdown",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_PARAMETERS,
)


def rules_of(game: Any) -> Rules:
    """The rules of a `python_smackdown` game."""
    return _rules_from(game.get_parameters())


def _rules_from(given: Mapping[str, Any]) -> Rules:
    parameters: dict[str, Any] = _PARAMETERS | dict(given)
    if parameters["on_tie"] != "end":
        raise SmackdownError("an OpenSpiel game is one deal, so on_tie can only be 'end'")
    changes = {
        name: parameters[name] for name, unset in _HOUSE_RULES.items() if parameters[name] != unset
    }
    if changes.get("max_rounds") == 0:  # there is no None among OpenSpiel's parameters
        changes["max_rounds"] = None
    changes = {"num_players": parameters["players"], "on_tie": "end"} | changes
    return resolve_rules(parameters["rules"], **changes)


class SmackdownGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        self.rules = rules = _rules_from(params or {})
        others, (worst, best) = rules.num_players - 1, payoff_range(rules)
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=RANKS,
            num_players=rules.num_players,
            min_utility=worst * (1 + 1e-12),
            max_utility=best * (1 + 1e-12),
            utility_sum=0.0,
            max_game_length=2 * rules.turns + (others if rules.wager else 0),
        )
        super().__init__(_TYPE, info, dict(params or {}))

    def __reduce__(self) -> tuple[Any, ...]:
        return SmackdownGame, (self.get_parameters(),)

    def max_chance_nodes_in_history(self) -> int:
        return self.rules.dealt + self.rules.turns

    def new_initial_state(self) -> "SmackdownState":
        return SmackdownState(self, State(self.rules))

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer | None":
        """The only observation is a player's own. OpenSpiel expects None for any other."""
        if params:
            raise SmackdownError("the observation has no parameters")
        private = getattr(iig_obs_type, "private_info", pyspiel.PrivateInfoType.SINGLE_PLAYER)
        public = getattr(iig_obs_type, "public_info", True)
        own = public and private == pyspiel.PrivateInfoType.SINGLE_PLAYER
        return _Observer(self.rules) if own else None


class SmackdownState(pyspiel.State):  # type: ignore[misc]
    """`deal` is the `smackdown_env.State` that it stands for."""

    def __init__(self, game: Any, deal: State) -> None:
        super().__init__(game)
        self.deal = deal

    def current_player(self) -> Any:
        player = self.deal.current_player  # CHANCE is OpenSpiel's number for it too
        return pyspiel.PlayerId.TERMINAL if player is None else player

    def _legal_actions(self, player: int) -> list[int]:
        return list(map(int, self.deal.legal_actions()))

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.deal.chance_outcomes()

    def _apply_action(self, action: int) -> None:
        self.deal = self.deal.apply(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == CHANCE:
            return RANK_NAMES[action]
        answers = {DECLARE: "call", PASS: "fold"} if self.deal.declarer is not None else {}
        return answers.get(Action(action), Action(action).name.lower())

    def is_terminal(self) -> bool:
        return self.deal.is_terminal

    def returns(self) -> list[float]:
        return self.deal.returns

    def resample_from_infostate(self, player_id: int, sampler: Callable[[], float]) -> Any:
        rng = np.random.default_rng(int(sampler() * 2**53))
        return _after(self.get_game(), self.deal.resample(player_id, rng).history)

    def __str__(self) -> str:
        return f"{self.deal!r} after {' '.join(map(str, self.deal.history))}"


def _after(game: Any, moves: Any) -> Any:
    state = game.new_initial_state()
    for move in moves:
        state.apply_action(move)
    return state


class _Observer:
    def __init__(self, rules: Rules) -> None:
        self.tensor = np.zeros(observation_size(rules), dtype=np.float32)
        self.dict = {name: self.tensor[where] for name, where in observation_layout(rules).items()}

    def set_from(self, state: SmackdownState, player: int) -> None:
        self.tensor[:] = state.deal.observation(player)

    def string_from(self, state: SmackdownState, player: int) -> str:
        deal = state.deal
        stage = "drawn" if len(deal.history) > deal.rules.dealt + 3 * deal.turn + 1 else "to draw"
        if deal.declarer is not None and deal.rules.wager:
            stage = "declared"
        if player in deal.answers:
            stage += ", called" if deal.answers[player] == DECLARE else ", folded"
        cards = format_cards(deal.hand(player))
        return f"place {player} turn {deal.turn} {stage}: {cards}"


class _ForOpenSpiel(spiel_policy.Policy):  # type: ignore[misc]
    def __init__(self, game: Any, policy: PlainPolicy) -> None:
        super().__init__(game, list(range(game.num_players())))
        self._policy = policy

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        if player_id not in (None, state.deal.current_player):
            return {}  # only the player to act has actions
        legal = state.deal.legal_actions()
        if len(legal) < 2:
            return dict.fromkeys(map(int, legal), 1.0)
        seen = state.deal.observation(state.deal.current_player)
        chance = float(self._policy.ask(seen[None])[0])
        return {int(DECLARE): chance, int(PASS): 1 - chance}


def to_openspiel(game: Any, policy: Player) -> Any:
    """One of our policies, or a `Pool`, as an `open_spiel.python.policy.Policy`."""
    from smackdown_env.solver.grading.mixing import as_one_policy  # loads Numba

    return _ForOpenSpiel(game, as_one_policy(policy, rules_of(game)))


class _FromOpenSpiel(PlainPolicy):
    symmetric = pure = False

    def __init__(self, game: Any, policy: Any) -> None:
        self._game, self._policy, self._rules = game, policy, rules_of(game)
        self.made_for = self._rules

    def at(self, rules: Rules) -> PlainPolicy:
        if not same_game(rules, self._rules):
            raise SmackdownError(f"the OpenSpiel policy can play only {describe_game(self._rules)}")
        return self

    def declaring(self, observations: Observations) -> Any:
        deck = self._rules.deck
        counts, places = (read_part(deck, observations, it) for it in ("ranks", "place"))
        facts = counts, places[:, 0], turns_in(deck, observations), is_answering(deck, observations)
        rows = zip(*(it.tolist() for it in facts), strict=True)
        return np.array([self._chance(*row) for row in rows])

    def _chance(self, counts: list[int], place: int, turn: int, answering: bool) -> float:
        """Ask about some state that looks like this. The others' cards make no difference."""
        players, mine = self._rules.num_players, list_cards(counts)
        spare = self._rules.deck.without(mine)
        hands = [
            mine if at == place else [spare.pop() for _ in range(size)]
            for at, size in enumerate(self._rules.hand_sizes(turn + 1))
        ]
        moves = all_passing(self._rules, hands)
        moves += [DECLARE, *[PASS] * ((place - turn - 1) % players)] if answering else []
        state = _after(self._game, moves)
        with users_code("the OpenSpiel policy"):
            chances = self._policy.action_probabilities(state)
            declares, passes = (float(chances.get(int(it), 0)) for it in (DECLARE, PASS))
        if not (declares >= 0 and passes >= 0 and 0 < declares + passes < 1.001):
            raise SmackdownError(f"the OpenSpiel policy gave {chances} where 1 and 2 are legal")
        return declares / (declares + passes)  # some leave a share on the illegal action


def from_openspiel(game: Any, policy: Any) -> Policy:
    """Anything with `action_probabilities(state)`, as one of our policies.

    It is asked about one state at a time, so `tabulate` it before heavy use.
    """
    return _FromOpenSpiel(game, policy)


pyspiel.register_game(_TYPE, SmackdownGame)
