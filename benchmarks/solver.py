"""The solver's times. The last job takes about a minute."""

import resource
import sys
import time

from timing import seconds_for

from smackdown_env.observation import Masks, Observations
from smackdown_env.policy import Habit, Probabilities
from smackdown_env.solver import exploitability, solve


class Timed:
    """Declares with a fixed chance, and keeps count of its own time."""

    def __init__(self, chance: float, symmetric: bool) -> None:
        self.policy, self.symmetric, self.seconds = Habit(chance), symmetric, 0.0

    def __call__(self, observations: Observations, masks: Masks) -> Probabilities:
        start = time.perf_counter()
        answer = self.policy(observations, masks)
        self.seconds += time.perf_counter() - start
        return answer


def repeat_call(symmetric: bool, repeats: int = 7) -> float:
    exploitability("trap", Timed(0.5, symmetric))
    policy = Timed(0.5, symmetric)
    return seconds_for(lambda: exploitability("trap", policy), repeats) - policy.seconds / repeats


def main() -> None:
    print(f"trap, symmetric policy: {repeat_call(True):.3f} s (target 0.1)")
    print(f"trap, any policy: {repeat_call(False):.2f} s (target 1.5)")
    print(f"solve trap to 1e-6: {seconds_for(lambda: solve('trap')):.1f} s (target 30)")
    seconds = seconds_for(lambda: exploitability("classic", Habit(0.95), tolerance=0.002))
    print(f"classic, near eager, to 0.002: {seconds:.2f} s (target 15)")
    seconds = seconds_for(lambda: exploitability("classic", Habit(0.05), tolerance=1e-9))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    print(f"classic, a policy that waits, to 1e-9: {seconds:.0f} s, {peak:.1f} GB (target 120, 4)")


if __name__ == "__main__":
    main()
