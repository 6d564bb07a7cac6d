"""The game itself: cards, combinations, rules, observations and the plain engine.

Start with `deal.py`, which is the rules of play. Our other packages take the names below.
"""

from smackdown_env.game.actions import (
    ACTIONS,
    DECLARE,
    DRAW,
    MASKS,
    MAY_DECLARE,
    MUST_PASS,
    PASS,
    Action,
)
from smackdown_env.game.cards import (
    DECK,
    DECK_SIZE,
    RANK_NAMES,
    RANKS,
    SUITS,
    format_cards,
    list_cards,
    parse_cards,
)
from smackdown_env.game.combinations import DECLARABLE, INTERCHANGEABLE, STRENGTHS, Combination
from smackdown_env.game.deal import CHANCE, Deal
from smackdown_env.game.engine import Game
from smackdown_env.game.histories import HIDDEN_CARD
from smackdown_env.game.observation import (
    COMBINATION_AT,
    FACTS_AT,
    OBSERVATION_LAYOUT,
    OBSERVATION_SIZE,
    PARTS,
    SIZES,
    Observations,
    assorted_choices,
    declarer_for,
    is_answering,
    observation_size,
    plain_size,
    read_part,
    sorted_ranks,
)
from smackdown_env.game.rules import (
    HAND_SIZE,
    MAX_PLAYERS,
    PRESETS,
    RULE_FIELDS,
    Rules,
    describe_game,
    describe_rules,
    nearest_preset,
    per_deal,
    resolve_rules,
    same_game,
)
from smackdown_env.game.series import MAX_SERIES, Recollection, checked_series, first_memory
from smackdown_env.game.shuffles import ChosenDeal, seeded
from smackdown_env.game.state import View, view_of
from smackdown_env.game.words import rules_in_words, verbs
