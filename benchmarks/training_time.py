"""Where a training run's time goes, and how soon it reaches exploitability 0.003 on `trap`."""

import time
from collections import Counter
from typing import Any

from smackdown_agents.network import Network
from smackdown_env.solver import exploitability
from smackdown_training.learning.learner import Learner, learning_threads
from smackdown_training.settings import make_settings

spent: Counter[str] = Counter()


def clock(owner: Any, method: str, name: str) -> None:
    original = getattr(owner, method)

    def timed(*args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter_ns()
        result = original(*args, **kwargs)
        spent[name] += time.perf_counter_ns() - start
        return result

    setattr(owner, method, timed)


def main() -> None:
    settings = make_settings({"rules": "trap"})
    learner, reached = Learner(settings, {}), False
    with learning_threads(settings.threads):
        learner.update()  # compiles, if that is still to do
        clock(learner, "update", "all")
        clock(learner.env, "step", "env")
        clock(learner.model, "train", "gradient steps")
        clock(learner.model.policy, "forward", "the learner's choices")
        while not learner.finished:
            call = Network.declaring
            clock(Network, "declaring", "the opponents' choices")
            for _ in range(10):
                learner.update()
            Network.declaring = call  # type: ignore[method-assign]
            if not reached and exploitability("trap", learner.policy()).upper <= 0.003:
                reached = True
                print(
                    f"exploitability 0.003 at {learner.steps:,} steps, {spent['all'] / 1e9:.0f} s"
                )
    total = spent.pop("all")
    spent["simulation"] = spent.pop("env") - spent["the opponents' choices"]
    spent["SB3's buffers and loops"] = total - spent.total()
    print(f"{learner.steps / total * 1e9:,.0f} steps/s")
    for name, nanoseconds in spent.most_common():
        print(f"{name}: {nanoseconds / total:.1%}")


if __name__ == "__main__":
    main()
