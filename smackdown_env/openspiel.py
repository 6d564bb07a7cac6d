"""The game for OpenSpiel, as `python_smackdown`. Importing this module registers it.

A game is one deal, and OpenSpiel's players are our places. Its observation is ours. Its information
state adds the order in which the player's cards came, since OpenSpiel's algorithms assume perfect
recall. With `perfect_recall=False` the two are the same, which changes no value.
"""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import ACTIONS, DECLARE, PASS, Action
from smackdown_env.game.cards import RANK_NAMES, RANKS, format_cards, list_cards
from smackdown_env.game.deal import CHANCE
from smackdown_env.game.deck import Deck
from smackdown_env.game.histories import all_passing, turns_of
from smackdown_env.game.naming import describe_game
from smackdown_env.game.observation import Observations, is_answering, own_size, read_part, turns_in
from smackdown_env.game.rules import MAX_PLAYERS, Rules, payoff_range, resolve_rules, same_game
from smackdown_env.game.state import State
from smackdown_env.game.task import observation_layout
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
_PARAMETERS = {"rules": "classic", "players": -1, "on_tie": "end", "perfect_recall": True}
_PARAMETERS |= _HOUSE_RULES
_MOST_ORDERS = 100_000  # of a hand's cards, that `from_openspiel` will weigh in one place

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
    players = parameters["players"]
    if players != -1 and changes.setdefault("num_players", players) != players:
        raise SmackdownError(f"players={players}, but num_players={changes['num_players']}")
    return resolve_rules(parameters["rules"], on_tie="end", **changes)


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
        recalls = getattr(iig_obs_type, "perfect_recall", False) and _recalls(self)
        return _Observer(self.rules, recalls) if own else None


def _recalls(game: Any) -> bool:
    return bool(game.get_parameters().get("perfect_recall", True))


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


def _draws_of(deal: State, place: int) -> list[int]:
    turns = list(turns_of(deal.rules, deal.history))
    return [card for card, _ in turns[place :: deal.rules.num_players]]


class _Observer:
    """If it `recalls`, the observation is followed by the card that was drawn in each round."""

    def __init__(self, rules: Rules, recalls: bool) -> None:
        self._size, self._recalls = own_size(rules), recalls
        self.tensor = np.zeros(self._size + recalls * rules.rounds * RANKS, dtype=np.float32)
        self.dict = {name: self.tensor[where] for name, where in observation_layout(rules).items()}
        if recalls:
            self.dict["draws"] = self.tensor[self._size :].reshape(rules.rounds, RANKS)

    def set_from(self, state: SmackdownState, player: int) -> None:
        self.tensor[: self._size] = state.deal.observation(player)
        if self._recalls:
            draws = _draws_of(state.deal, player)
            self.dict["draws"][:] = 0
            self.dict["draws"][range(len(draws)), draws] = 1

    def string_from(self, state: SmackdownState, player: int) -> str:
        deal = state.deal
        stage = "drawn" if len(deal.history) > deal.rules.dealt + 3 * deal.turn + 1 else "to draw"
        if deal.declarer is not None and deal.rules.wager:
            stage = "declared"
        if player in deal.answers:
            stage += ", called" if deal.answers[player] == DECLARE else ", folded"
        cards = format_cards(deal.hand(player))
        if self._recalls and (draws := _draws_of(deal, player)):
            cards += f", having drawn {format_cards(draws)}"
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
        self.made_for, self._recalls = self._rules, _recalls(game)
        self._known: dict[tuple[Any, ...], float] = {}
        deck, rounds = self._rules.deck, self._rules.rounds
        dealt = math.comb(len(deck.ranks) + deck.hand_size - 1, deck.hand_size)
        if self._recalls and dealt * len(deck.ranks) ** rounds > _MOST_ORDERS:
            raise SmackdownError(
                f"at {describe_game(self._rules)}, a hand's cards can come in too many orders to "
                "weigh them all: load the game with perfect_recall=False, which forgets the order"
            )

    def at(self, rules: Rules) -> PlainPolicy:
        if not same_game(rules, self._rules):
            raise SmackdownError(f"the OpenSpiel policy can play only {describe_game(self._rules)}")
        return self

    def declaring(self, observations: Observations) -> Any:
        deck = self._rules.deck
        counts, places = (read_part(deck, observations, it) for it in ("ranks", "place"))
        facts = counts, places[:, 0], turns_in(deck, observations), is_answering(deck, observations)
        rows = zip(*(it.tolist() for it in facts), strict=True)
        self._known = {}  # its policy may have learnt since the last batch
        return np.array([self._mean_chance(*row) for row in rows])

    def _mean_chance(self, counts: list[int], place: int, turn: int, answering: bool) -> float:
        """Our policies see only the hand. Every order of its cards is equally likely to be dealt,
        so each counts by the chance that the policy's own passes would have led here with it."""
        hand, dealt = list_cards(counts), self._rules.deck.hand_size
        if not self._recalls:
            return self._chance(hand, place, turn, answering)
        players, chances, weights = self._rules.num_players, [], []
        for draws, ways in Counter(itertools.permutations(hand, len(hand) - dealt)).items():
            mine = [*(Counter(hand) - Counter(draws)).elements(), *draws]
            own_turns = enumerate(range(place, turn, players), start=dealt + 1)
            passes = (1 - self._chance(mine[:size], place, at, False) for size, at in own_turns)
            weights.append(ways * math.prod(passes))
            chances.append(self._chance(mine, place, turn, answering))
        return float(np.average(chances, weights=weights if any(weights) else None))

    def _chance(self, mine: list[int], place: int, turn: int, answering: bool) -> float:
        if (key := (*mine, place, turn, answering)) not in self._known:
            self._known[key] = self._asked(mine, place, turn, answering)
        return self._known[key]

    def _asked(self, mine: list[int], place: int, turn: int, answering: bool) -> float:
        """About some state in which I was given these cards. The others' make no difference."""
        players, spare = self._rules.num_players, self._rules.deck.without(mine)
        hands = [
            mine if at == place else [spare.pop() for _ in range(size)]
            for at, size in enumerate(self._rules.hand_sizes(turn + 1))
        ]
        moves = all_passing(self._rules, hands)
        moves += [DECLARE, *[PASS] * ((place - turn - 1) % players)] if answering else []
        state = _after(self._game, moves)
        if len(state.legal_actions()) == 1:  # an earlier turn, at which it had to pass
            return 0.0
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
