"""How often an audit's interval holds the exact figure, and how wide it is.

python benchmarks/audit_coverage.py bluff|tiny [SEEDS]
"""

import sys
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability
from smackdown_training import audit

SHORT = sd.Rules.preset("bluff", max_rounds=2)
NASH = load("nash", SHORT)


def nash(seen: Any) -> Any:
    return NASH(seen, np.tile([0, 1, 1], (len(seen), 1)))[:, 1]


def strength(seen: Any) -> Any:
    return seen[:, 13:21].argmax(axis=1)


def last_card_was_an_ace(seen: Any) -> Any:
    """How `Remembering` plays, on average."""
    second_turn = (np.rint(4 * seen[:, :13].sum(axis=1)) == 6) & (seen[:, 27] == 0)
    return np.where(second_turn, 4 * seen[:, 12] / 6, seen[:, 27])


CHANCES: dict[str, Callable[[Any], Any]] = {
    "nash": nash,
    "threshold": lambda seen: strength(seen) >= 6,
    "noisy": lambda seen: 0.8 * nash(seen) + 0.1,
    "rare leak": lambda seen: nash(seen) * ~((strength(seen) == 7) & (seen[:, 27] > 0)),
    "not symmetric": lambda seen: np.where(seen[:, 1] > seen[:, 3], 1, nash(seen)),
    "memory": last_card_was_an_ace,
}


class Remembering(sd.Actor):
    """It always calls. At its second turn it bets if it has more aces than at its first."""

    def reset(self) -> None:
        self.aces: list[int] = []

    def act(self, view: sd.View) -> sd.Action:
        self.aces.append(view.hand.count(12))
        bold = view.answering or self.aces[-1] > self.aces[0]
        return sd.Action.DECLARE if bold else sd.Action.PASS


def policy_of(chances: Callable[[Any], Any]) -> sd.Policy:
    def policy(seen: Any, masks: Any) -> Any:
        declares = 1.0 * chances(seen)
        return np.stack([0 * declares, declares, 1 - declares], axis=1)

    return policy


def whims(seen: Any) -> Any:
    """One arbitrary answer for each prompt, as a model with a temperature of 0 has."""
    return np.array([zlib.crc32(it.tobytes()) % 2 for it in seen])


def coverage(rules: Any, name: str, policy: Any, choices: int, seeds: int) -> tuple[Any, ...]:
    """The exact figure, the share of intervals that hold it, and their mean width."""
    truth = exploitability(rules, policy).lower
    agent = Remembering() if name == "memory" else policy
    found = [audit(rules, agent, choices=choices, seed=seed) for seed in range(seeds)]
    held = np.mean([it.lower <= truth <= it.upper for it in found])
    width = np.mean([it.upper - it.lower for it in found])
    return truth, held, width


if __name__ == "__main__":
    game, seeds = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 200
    rules, agents = SHORT, {name: policy_of(it) for name, it in CHANCES.items()}
    if game == "tiny":
        rules, agents = (
            sd.Rules.preset(game),
            {it: load(it, game) for it in ("nash", "random", "threshold:A")},
        )
        agents["whims"] = policy_of(whims)
    print("| agent | choices | exact | held | width |")
    for name, policy in agents.items():
        for choices in (200, 2000) if game == "tiny" else (200, 1000, 10_000):
            truth, held, width = coverage(rules, name, policy, choices, seeds)
            print(f"| {name} | {choices:,} | {truth:.3f} | {held:.1%} | {width:.3f} |", flush=True)
