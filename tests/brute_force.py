"""The two-player game as a plain sum over every pair of hands. It imports nothing of ours."""

from collections import Counter, defaultdict
from functools import cache

NAMES = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]


class BruteForce:
    """A hand is a sorted tuple of names. `chance(place, hand, answering)` is a player's policy."""

    def __init__(self, rules):
        deck, self.wager, self.penalty = rules.deck, rules.wager, rules.penalty
        self.pack, self.dealt = Counter(deck.ranks * deck.suits), deck.hand_size
        self.ladder = [Counter(it.split("-")) for it in deck.combinations]
        stock = self.pack.total() - 2 * self.dealt
        self.turns = min(stock, 2 * (rules.max_rounds or stock))
        self.strength, self.draws = cache(self.strength), cache(self.draws)

    def strength(self, hand):
        return max((at + 1 for at, it in enumerate(self.ladder) if it <= Counter(hand)), default=0)

    def draws(self, hands, place):
        stock = self.pack - Counter(hands[0] + hands[1])
        found = []
        for card, count in stock.items():
            more = tuple(sorted((*hands[place], card)))
            found.append(((hands[0], more) if place else (more, hands[1]), count / stock.total()))
        return found

    def after_a_draw(self, weights, place):
        after = defaultdict(float)
        for hands, weight in weights.items():
            for more, share in self.draws(hands, place):
                after[more] += weight * share
        return after

    def shown(self, hands, me, declarer):
        """What I win when both show."""
        mine, its = self.strength(hands[me]), self.strength(hands[1 - me])
        if mine == its:
            return 0
        loser = me if mine < its else 1 - me
        lost = 1 + (0 if declarer is None else self.wager) + self.penalty * (declarer == loser)
        return -lost if loser == me else lost

    def wins(self, me, theirs, mine=None):
        """What place `me` wins against the policy `theirs`: by `mine`, or by the best response."""

        def may(hand):
            return self.wager > 0 or self.strength(hand) > 0

        def its(hands, answering):
            return theirs(1 - me, hands[1 - me], answering) * may(hands[1 - me])

        def my_choice(weights, bold, timid, answering):
            gain = defaultdict(float)
            for hands, weight in weights.items():
                gain[hands[me]] += weight * (bold[hands] - timid[hands])
            values = {}
            for hands in weights:
                hand = hands[me]
                chance = may(hand) * (mine(me, hand, answering) if mine else gain[hand] > 0)
                values[hands] = chance * bold[hands] + (1 - chance) * timid[hands]
            return values

        def from_turn(turn, before):
            """Each pair's value. `before` has the chance that cards and opponent lead to it."""
            if turn == self.turns:
                return {hands: self.shown(hands, me, None) for hands in before}
            mover = turn % 2
            weights = self.after_a_draw(before, mover)
            called = {hands: self.shown(hands, me, mover) for hands in weights}
            if mover == me:
                calls = {it: its(it, True) if self.wager else 1 for it in weights}
                bold = {it: calls[it] * called[it] + 1 - calls[it] for it in weights}
                values = my_choice(weights, bold, from_turn(turn + 1, weights), False)
            else:
                bets = {it: its(it, False) for it in weights}
                later = from_turn(turn + 1, {it: w * (1 - bets[it]) for it, w in weights.items()})
                if self.wager:
                    facing = {it: w * bets[it] for it, w in weights.items()}
                    called = my_choice(facing, called, dict.fromkeys(weights, -1), True)
                values = {it: bets[it] * called[it] + (1 - bets[it]) * later[it] for it in weights}
            return {
                hands: sum(share * values[more] for more, share in self.draws(hands, mover))
                for hands in before
            }

        dealt = {((), ()): 1.0}
        for place in [0, 1] * self.dealt:
            dealt = self.after_a_draw(dealt, place)
        return sum(dealt[hands] * value for hands, value in from_turn(0, dealt).items())

    def exploitability(self, policy):
        return (self.wins(0, policy) + self.wins(1, policy)) / 2


def quirk(place, hand, answering):
    """A policy that tells every rank apart."""
    return (7 * place + 3 * answering + sum((NAMES.index(it) + 2) ** 2 for it in hand)) % 11 / 10


def as_seen(chance, rules):
    """That kind of policy as one of observations, read by the manual's table."""
    facts = 13 + max(8, len(rules.deck.combinations) + 1)

    def policy(observations, masks):
        rows = []
        for seen in observations.tolist():
            hand = [name for at, name in enumerate(NAMES) for _ in range(round(4 * seen[at]))]
            answering = bool(rules.wager and seen[facts + 6])
            bold = float(chance(round(11 * seen[facts]), tuple(sorted(hand)), answering))
            rows.append([0, bold, 1 - bold])
        return rows

    return policy
