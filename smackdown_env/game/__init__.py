"""The game itself: cards, rules, observations and the plain engine. Start with `deal.py`.

The rest of Smackdown imports these names from here. Kernels name the module instead, since their
compiled code is kept only while all that they import is unchanged.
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
from smackdown_env.game.any_game import CHOOSE, STATIC, for_any_game, ladders_of, with_rules
from smackdown_env.game.arrays import arrays_of
from smackdown_env.game.cards import (
    RANK_NAMES,
    RANKS,
    SUITS,
    Cards,
    count_ranks,
    format_cards,
    list_cards,
    parse_cards,
)
from smackdown_env.game.choices import (
    assorted_choices,
    decision_observations,
    declarer_for,
    of_another_deck,
    of_another_game,
    turn_of,
    views_at,
)
from smackdown_env.game.combinations import AnyCombination, Combination
from smackdown_env.game.deal import CHANCE, Deal, Showdown
from smackdown_env.game.deck import HIGHEST_BIT, MAX_COMBINATIONS, STANDARD_DECK, Deck
from smackdown_env.game.engine import Chooser, Game
from smackdown_env.game.histories import all_passing, turns_of
from smackdown_env.game.lists import (
    LADDER,
    GameList,
    Games,
    Named,
    describe_game,
    describe_rules,
    each_game,
    per_deal,
    player_names,
    readable,
    resolve_games,
)
from smackdown_env.game.observation import (
    ANSWERING,
    ANY_GAME_LAYOUT,
    ANY_GAME_SIZE,
    COMBINATION_AT,
    DRAWN,
    MEMORY_SIZE,
    OBSERVATION_LAYOUT,
    OBSERVATION_SIZE,
    PLAIN_SIZE,
    RULE_PARTS,
    TO_DRAW,
    Masks,
    Observations,
    is_answering,
    observation_layout,
    observation_size,
    observe_hands,
    parts_of,
    public_facts,
    read_part,
    sorted_ranks,
    start_of,
    turns_in,
)
from smackdown_env.game.rules import (
    MAX_PLAYERS,
    NOBODY,
    PRESETS,
    RULE_FIELDS,
    Rules,
    best_combination,
    deck_of,
    find_winner,
    games,
    in_the_pot,
    is_list_name,
    is_preset,
    nearest_preset,
    payoff_range,
    payoffs,
    resolve_rules,
    rules_as_words,
    same_game,
)
from smackdown_env.game.series import (
    MAX_SERIES,
    Endings,
    Memory,
    Recollection,
    checked_series,
    first_memory,
)
from smackdown_env.game.shuffles import ChosenDeal, Shuffle, chosen_deal, seeded
from smackdown_env.game.state import State, View, view_of
from smackdown_env.game.words import prompt_of, rules_in_words, verbs

__all__ = [
    "ACTIONS", "ANSWERING", "ANY_GAME_LAYOUT", "ANY_GAME_SIZE", "CHANCE", "CHOOSE",
    "COMBINATION_AT", "DECLARE", "DRAW", "DRAWN", "HIGHEST_BIT", "LADDER", "MASKS",
    "MAX_COMBINATIONS", "MAX_PLAYERS", "MAX_SERIES", "MAY_DECLARE", "MEMORY_SIZE", "MUST_PASS",
    "NOBODY", "OBSERVATION_LAYOUT", "OBSERVATION_SIZE", "PASS", "PLAIN_SIZE", "PRESETS", "RANKS",
    "RANK_NAMES", "RULE_FIELDS", "RULE_PARTS", "STANDARD_DECK", "STATIC", "SUITS", "TO_DRAW",
    "Action", "AnyCombination", "Cards", "Chooser", "ChosenDeal", "Combination", "Deal", "Deck",
    "Endings", "Game", "GameList", "Games", "Masks", "Memory", "Named", "Observations",
    "Recollection", "Referee", "Rules", "Showdown", "Shuffle", "State", "View", "all_passing",
    "arrays_of", "as_action", "as_actions", "assorted_choices", "best_combination",
    "checked_series", "chosen_deal", "count_ranks", "decision_observations", "deck_of",
    "declarer_for", "describe_game", "describe_rules", "each_game", "find_winner", "first_memory",
    "for_any_game", "format_cards", "games", "in_the_pot", "is_answering", "is_list_name",
    "is_preset", "ladders_of", "list_cards", "mask_of", "nearest_preset", "observation_layout",
    "observation_size", "observe_hands", "of_another_deck", "of_another_game", "parse_cards",
    "parts_of", "payoff_range", "payoffs", "per_deal", "player_names", "prompt_of", "public_facts",
    "read_part", "readable", "resolve_games", "resolve_rules", "rules_as_words", "rules_in_words",
    "same_game", "seeded", "sorted_ranks", "start_of", "turn_of", "turns_in", "turns_of", "verbs",
    "view_of", "views_at", "with_rules",
]  # fmt: skip
