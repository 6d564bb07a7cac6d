"""Regret against exposure in series of 50 deals at `bluff`, and what series cost in speed.

python benchmarks/series.py [PICTURE]
"""

import itertools
import sys
import time
from pathlib import Path

import gymnasium

from smackdown_agents import load, population
from smackdown_env.solver import best_response, value
from smackdown_training import Regret, regret
from smackdown_training.reports.figures import picture

RULES = "bluff"
POPULATIONS = {name: population(name, RULES) for name in ("known", "unseen")}


def no_one_reply() -> None:
    """Exactly: the best response to each population, beside one to each of its members."""
    for name, pool in POPULATIONS.items():
        each = [best_response(RULES, member).value.lower for member in pool.policies]
        nash = load("nash", RULES)
        wins = (value(RULES, nash, pool).lower - value(RULES, pool, nash).lower) / 2
        single = best_response(RULES, pool).value.lower
        print(
            f"{name}: nash {wins:.3f}, one response {single:.3f}, each {sum(each) / len(each):.3f}"
        )


def regrets() -> dict[str, dict[str, Regret]]:
    agents = {
        "nash": load("nash", RULES),
        "the memoryless best response": best_response(RULES, POPULATIONS["known"]).policy,
        "bayes": load("bayes", RULES),
        "ppo-bluff-series": load("ppo-bluff-series", RULES),
    }
    found: dict[str, dict[str, Regret]] = {name: {} for name in agents}
    for name, agent in agents.items():
        for against, pool in POPULATIONS.items():
            start = time.perf_counter()
            it = found[name][against] = regret(RULES, agent, pool)
            seconds = time.perf_counter() - start
            figures = f"{it.mean:.3f} ± {it.margin:.3f}, exposure {it.exposure:.3f}"
            figures += f" ± {it.exposure_margin:.3f}"
            print(f"{name} against {against}: {figures}, in {seconds:.0f} s")
    return found


def draw(path: Path, found: dict[str, dict[str, Regret]]) -> None:
    rows = [
        [name, against, it.mean, it.margin, it.exposure, it.exposure_margin]
        for name, each in found.items()
        for against, it in each.items()
    ]
    header = ["agent", "against", "regret", "margin", "exposure", "exposure_margin"]
    with picture(path, 9, 4, [header, *rows]) as figure:
        panels = figure.subplots(1, 2, sharex=True, sharey=True)
        for axes, against in zip(panels, POPULATIONS, strict=True):
            for (name, each), marker in zip(found.items(), "os^D", strict=True):
                it = each[against]
                axes.errorbar(
                    it.exposure,
                    it.mean,
                    it.margin,
                    it.exposure_margin,
                    marker=marker,
                    ls="",
                    label=name,
                )
            axes.set(title=f"Against {against}", xlabel="exposure", ylabel="regret")
            axes.grid(alpha=0.2)
        panels[0].set(ylim=(0, None))
        legend = panels[0].get_legend_handles_labels()
        figure.legend(*legend, loc="outside lower center", ncols=4)


def speed() -> None:
    """With "NextStep", single deals spend every other step on a reset, and so play half as many."""
    for mode, series in itertools.product(("SameStep", "NextStep"), (None, 50) * 2):
        envs = gymnasium.make_vec(
            "Smackdown-v0", 4096, rules=RULES, series=series, autoreset_mode=mode
        )
        _, info = envs.reset(seed=0)
        start = time.perf_counter()
        for _ in range(300):
            info = envs.step(info["action_mask"].argmax(axis=1))[-1]
        rate = 300 * 4096 / (time.perf_counter() - start)
        print(f"{mode}, series={series}: {rate:,.0f} steps a second")


if __name__ == "__main__":
    speed()
    no_one_reply()
    results = regrets()
    if sys.argv[1:]:
        draw(Path(sys.argv[1]), results)
