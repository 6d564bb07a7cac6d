"""The game itself: cards, combinations, rules, observations and the plain engine.

Start with `deal.py`, which is the rules of play. Other folders take the names below.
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
    Referee,
    as_action,
    as_actions,
    mask_of,
)
from smackdown_env.game.cards import (
    DECK,
    DECK_SIZE,
    RANK_NAMES,
    RANKS,
    SUITS,
    Cards,
    check_one_deck,
    count_ranks,
    format_cards,
    list_cards,
    parse_cards,
)
from smackdown_env.game.combinations import (
    DECLARABLE,
    INTERCHANGEABLE,
    NEEDS,
    STRENGTHS,
    Combination,
    best_combination,
    strengths,
    strongest,
)
from smackdown_env.game.deal import CHANCE, Showdown
from smackdown_env.game.engine import Game
from smackdown_env.game.histories import all_passing, hand_sizes, unseen_cards
from smackdown_env.game.observation import (
    ANSWERING,
    COMBINATION_AT,
    DRAWN,
    FACTS_AT,
    OBSERVATION_LAYOUT,
    OBSERVATION_SIZE,
    PARTS,
    Masks,
    Observations,
    assorted_choices,
    decision_observations,
    declarer_for,
    is_answering,
    observation_layout,
    observation_size,
    observe_hands,
    public_facts,
    read_part,
    sorted_ranks,
    turn_of,
)
from smackdown_env.game.rules import (
    HAND_SIZE,
    MAX_PLAYERS,
    NOBODY,
    PRESETS,
    RULE_FIELDS,
    Rules,
    describe_game,
    describe_rules,
    find_winner,
    in_the_pot,
    nearest_preset,
    payoff_range,
    payoffs,
    per_deal,
    player_names,
    resolve_rules,
    same_game,
)
from smackdown_env.game.shuffles import ChosenDeal, chosen_deal, seeded
from smackdown_env.game.state import State
