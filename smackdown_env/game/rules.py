"""The house rules, the presets, and who is paid what at a showdown."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, real_number, shown, suggestion, whole_number
from smackdown_env.game.cards import RANKS, Cards, count_ranks, parse_cards
from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.deck import STANDARD_DECK, Deck
from smackdown_env.game.shipped import SIZES, read_game, read_list

MAX_PLAYERS = 12
_TRIAL_DEALS = (16, 200_000)  # to see whether a deal can be decided: a few, and then many
NOBODY = -1  # the declarer or the winner, in an array, when there is none


@dataclass(frozen=True)
class Rules:
    """One way to play. The defaults are the `classic` preset.

    Attributes:
        num_players: 2 to 12, if the deck has the cards.
        stake: what each player puts in the pot.
        penalty: the extra stakes that a beaten declarer pays to the winner.
        max_rounds: after this many full rounds of passes, all show.
        on_tie: after a void deal, "redeal" plays on in the same episode and "end" ends it.
        wager: above 0, a declaration is a bet of this many extra stakes. It may be made with any
            hand, and each other player calls or folds.
        deck: the cards, and the combinations that they make.
    """

    num_players: int = 2
    stake: float = 1.0
    penalty: float = 0.0
    max_rounds: int | None = None
    on_tie: Literal["redeal", "end"] = "redeal"
    wager: float = 0.0
    deck: Deck = STANDARD_DECK

    def __post_init__(self) -> None:
        clean: dict[str, object] = {
            "num_players": whole_number("num_players", self.num_players, 2, MAX_PLAYERS),
            "stake": real_number("stake", self.stake, 1e-9, 1e9),
            "penalty": real_number("penalty", self.penalty, 0, 1e6),
            "on_tie": str(self.on_tie).strip().lower(),
            "wager": real_number("wager", self.wager, 0, 1e6),
            "deck": Deck.read(self.deck),
        }
        if self.max_rounds is not None:
            clean["max_rounds"] = whole_number("max_rounds", self.max_rounds, 1)
        if clean["on_tie"] not in ("redeal", "end"):
            raise SmackdownError(f"on_tie must be 'redeal' or 'end', not {shown(self.on_tie)}")
        for name, value in clean.items():
            object.__setattr__(self, name, value)
        if self.num_players > self.deck.most_players:
            raise SmackdownError(
                f"{self.num_players} hands of {self.deck.hand_size} leave no stock in a deck of "
                f"{self.deck.size} cards: it seats at most {self.deck.most_players}"
            )
        if self.deck != STANDARD_DECK and not _can_be_decided(self.deck, self.hand_sizes()):
            raise SmackdownError(
                "a deal can never, or hardly ever, be decided: if all pass, no one hand is the "
                "strongest. Change the combinations, the cards or the rounds"
            )

    @staticmethod
    def preset(name: str, **changes: Any) -> "Rules":
        """The preset `classic`, `trap`, `bluff` or `tiny`, or a listed game such as `test-17`, with
        any fields changed."""
        key = str(name).strip().lower()
        if not is_preset(key):
            raise SmackdownError(_why_no_preset(name))
        return resolve_rules(PRESETS.get(key) or shipped_rules(read_game(key)), **changes)

    def to_data(self) -> dict[str, Any]:
        """As our files hold it. The standard deck is left out, as it is in stored files."""
        data = {name: getattr(self, name) for name in RULE_FIELDS if name != "deck"}
        return data if self.deck == STANDARD_DECK else data | {"deck": str(self.deck)}

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> "Rules":
        """From `to_data`'s. A field that is left out has its default."""
        return resolve_rules(Rules(), **data)

    @property
    def dealt(self) -> int:
        """How many cards are dealt, to all the players."""
        return self.deck.hand_size * self.num_players

    @property
    def weakest_to_declare(self) -> int:
        """The least strength that may declare: any hand with a wager, and else a combination."""
        return 0 if self.wager else 1

    def hand_sizes(self, draws: int | None = None) -> tuple[int, ...]:
        """By place, once so many cards have been drawn: by default, all that can be."""
        draws, players = self.turns if draws is None else draws, self.num_players
        return tuple(self.deck.hand_size + len(range(at, draws, players)) for at in range(players))

    @cached_property
    def turns(self) -> int:
        """The most turns that one deal can last."""
        stock = self.deck.size - self.dealt
        return stock if self.max_rounds is None else min(stock, self.max_rounds * self.num_players)

    @property
    def rounds(self) -> int:
        """The most rounds that one deal can last. The stock may cut the last one short."""
        return -(-self.turns // self.num_players)


@lru_cache(maxsize=4096)
def _can_be_decided(deck: Deck, sizes: tuple[int, ...]) -> bool:
    """Whether hands of these sizes ever have one strongest. If not, redeals would never end."""
    for hands in trial_hands(deck, sizes):
        strengths = np.sort([deck.strengths(it) for it in hands], axis=0)
        if (strengths[-1] > strengths[-2]).any():
            return True
    return False


def trial_hands(deck: Deck, sizes: tuple[int, ...]) -> Iterator[NDArray[np.int8]]:
    """A few deals, and then many, as `[place, deal, rank]`. Decks of one size shuffle alike."""
    rng, holders = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    for count in _TRIAL_DEALS:
        cards = rng.permuted(np.tile(np.array(deck.cards, np.int8), (count, 1)), axis=1)
        hands = np.zeros((len(sizes), count, RANKS), np.int8)
        for holder, ranks in zip(holders, cards.T, strict=False):
            hands[holder, np.arange(count), ranks] += 1
        yield hands


_TINY_DECK = Deck("Q K A", suits=4, hand_size=1, combinations=["K", "A", "K-A", "K-K-A", "A-A"])
PRESETS = {
    "classic": Rules(),
    "trap": Rules(penalty=1, max_rounds=6),
    "bluff": Rules(wager=4, max_rounds=6),
    "tiny": Rules(wager=4, penalty=1, max_rounds=2, deck=_TINY_DECK),
}
RULE_FIELDS = tuple(field.name for field in dataclasses.fields(Rules))


def _why_no_preset(name: object) -> str:
    if isinstance(name, Sequence) and (not isinstance(name, str) or is_list_name(name)):
        return f"this takes one game, such as test-17, and {shown(name)} is a list of them"
    if isinstance(name, str | Path) and os.path.exists(name):  # noqa: PTH110 (Path's can raise)
        return f"{name} is a file: smackdown_training.read_rules({str(name)!r}) gives its rules"
    listed = ", ".join(f"{it}-0 to {it}-{size - 1}" for it, size in SIZES.items())
    return (
        f"unknown rules {shown(name)}{suggestion(str(name).strip(), PRESETS)}: the presets are "
        f"{', '.join(PRESETS)}, {listed}"
    )


def is_preset(name: str) -> bool:
    return name in PRESETS or read_game(name) is not None


def is_list_name(name: str) -> bool:
    return name.partition(":")[0].strip().lower() in SIZES


def games(name: str) -> list[Rules]:
    """The 1,000 generated games of `train`, the 200 of `validation`, the 100 of `test` or the
    50,000 of `large`; or as in `train:200`, the first so many. They never change.

    An env opens a long list much sooner if it is given the name itself.
    """
    return [shipped_rules(it) for it in read_list(name)]


def shipped_rules(game: Any) -> Rules:
    """From a `shipped.GAME`."""
    wager, penalty, max_rounds, hand_size, cards = game.item()
    deck = Deck.from_counts(cards, hand_size)
    return Rules(wager=wager, penalty=penalty, max_rounds=max_rounds, deck=deck)


def resolve_rules(given: object, **changes: Any) -> Rules:
    """The rules meant by a `Rules`, a preset's name or a mapping of the fields, such as JSON makes
    of a `Rules`, with any fields changed. A part of a deck changes the deck that is there."""
    if isinstance(given, Mapping):
        given = Rules.from_data(given)
    rules = given if isinstance(given, Rules) else Rules.preset(cast(str, given))
    if not changes:
        return rules
    for name in changes:
        if name not in RULE_FIELDS:
            raise SmackdownError(
                f"unknown option {shown(name)}{suggestion(name, RULE_FIELDS)}: "
                f"the house rules are {', '.join(RULE_FIELDS)}"
            )
    if "deck" in changes:
        changes["deck"] = Deck.read(changes["deck"], rules.deck)
    return dataclasses.replace(rules, **changes)


def deck_of(given: Deck | Rules | str) -> Deck:
    return given if isinstance(given, Deck) else resolve_rules(given).deck


def best_combination(cards: Cards, deck: Deck | Rules | str = STANDARD_DECK) -> AnyCombination:
    """The best combination among cards such as '2 4 6 8 K', in a deck or in some rules' deck."""
    hand, deck = parse_cards(cards), deck_of(deck)
    deck.check_has(hand)
    return deck.strongest(count_ranks(hand))


def per_deal(rules: Rules) -> Rules:
    """The same, set up so that an episode is one deal and rewards are in stakes."""
    if rules.stake == 1 and rules.on_tie == "end":
        return rules
    return dataclasses.replace(rules, stake=1.0, on_tie="end")


def same_game(one: Rules, other: Rules) -> bool:
    """Whether a deal is played alike under both: they differ at most in the stake and `on_tie`."""
    return one == other or as_played(one) == as_played(other)


@lru_cache(maxsize=64)
def as_played(rules: Rules) -> Rules:
    return dataclasses.replace(rules, stake=1.0, on_tie="end", max_rounds=rules.rounds)


def find_winner(strengths: Mapping[int, int]) -> int | None:
    """Of the players still in, who alone has the highest. A shared highest makes the deal void."""
    best = max(strengths.values())
    leaders = [player for player, strength in strengths.items() if strength == best]
    return leaders[0] if len(leaders) == 1 else None


def in_the_pot(rules: Rules, declarer: int | None, folded: Sequence[bool] = ()) -> list[float]:
    """What each player has put in. `folded` marks who has not called a wager."""
    bet = 0 if declarer is None else rules.wager
    return [rules.stake * (1 if out else 1 + bet) for out in folded or [False] * rules.num_players]


def payoffs(
    rules: Rules, winner: int | None, declarer: int | None, folded: Sequence[bool] = ()
) -> list[float]:
    """What each player gains or loses. The winner takes the pot, and the penalty if it is due."""
    if winner is None:
        return [0.0] * rules.num_players
    paid = [-stakes for stakes in in_the_pot(rules, declarer, folded)]
    if declarer is not None:
        paid[declarer] -= rules.penalty * rules.stake
    paid[winner] = 0.0
    paid[winner] = -sum(paid)
    return paid


def payoff_range(rules: Rules) -> tuple[float, float]:
    """The most that one deal can cost a player, as a negative number, and the most it can pay."""
    beaten_declarer = payoffs(rules, winner=0, declarer=1)
    return min(beaten_declarer), max(beaten_declarer)
