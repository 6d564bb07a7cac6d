"""What `TabularGame` takes for a value and a gradient, and how fast `ed` learns, on one core."""

import time
from collections.abc import Callable

import torch
from threadpoolctl import threadpool_limits
from timing import race

import smackdown_env as sd
from smackdown_env.solver import TabularGame
from smackdown_env.solver.tabular_game import sizes_of
from smackdown_training.learners.ed import ED
from smackdown_training.settings.reading import load_settings


def milliseconds(work: Callable[[], object]) -> float:
    def once() -> tuple[int, int, int]:
        work()
        return 1, 1, 1

    return 1000 / race({"it": once}, turns=5, clock=time.process_time)["it"].steps


def show(name: str, game: TabularGame) -> None:
    chances = torch.rand(game.observations.shape[:-1])
    value = milliseconds(lambda: game.exploitability(chances))
    both = milliseconds(
        lambda: game.exploitability(chances.clone().requires_grad_()).sum().backward()
    )
    print(f"{name}, {chances.numel():,} rows: {value:.2f} ms, and with its gradient {both:.2f} ms")


if __name__ == "__main__":
    torch.set_num_threads(1)
    threadpool_limits(1)
    like = sizes_of(sd.Rules.preset("test-17"))
    show("tiny", TabularGame("tiny"))
    show("test-17", TabularGame("test-17"))
    show(
        "12 such games", TabularGame([it for it in sd.games("train") if sizes_of(it) == like][:12])
    )
    learner = ED(load_settings(None, ["rules=large", "algorithm=ed"]))
    rate = race({"ed": lambda: (learner.update(0), 0, 0)}, 5, 3, time.process_time)["ed"].choices
    print(f"ed's defaults on large: {rate:,.0f} states/s")
