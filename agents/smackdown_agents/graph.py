"""Any network as a policy, in the form of an ONNX graph. It needs none of its author's code."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from smackdown_agents.network import Floats32, NeuralPolicy
from smackdown_agents.onnx_runtime import GraphError, Runner, check_size
from smackdown_env.errors import SmackdownError
from smackdown_env.game.any_game import ANY_GAME_SIZE
from smackdown_env.game.encodings import ANY_GAME, WithMemory
from smackdown_env.game.memory import MAX_SERIES
from smackdown_env.game.naming import describe_game
from smackdown_env.game.observation import Observations, own_size
from smackdown_env.game.rules import Rules
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.storage import Arrays


class Graph(NeuralPolicy):
    pure = False  # a graph can sample, or mix up its batch, as a user's function can

    def __init__(self, task: Task, runner: Runner, greedy: bool, inputs: str) -> None:
        super().__init__(task, greedy, inputs)
        self.runner = runner

    def scores(self, observations: Observations) -> Floats32:
        with blaming(self.name):
            if (given := self.inputs_from(observations)).shape[1] != self.runner.width:
                raise GraphError(f"it reads {self.runner.width} numbers, not {given.shape[1]}")
            return self.runner(given)


class BareGraph(Graph):
    """That of an `.onnx` file. Only its width says what it reads, and it knows no game."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(Task.of(Rules()), runner, greedy=False, inputs="raw")
        self.made_for = None
        # One game's own observation is always shorter than any with a memory.
        if runner.width == ANY_GAME_SIZE:
            self.encoding = ANY_GAME
        elif runner.width >= (remembering := WithMemory(MAX_SERIES)).size(Rules()):
            self.encoding = remembering

    def at(self, rules: Rules) -> PlainPolicy:
        if self.encoding.size(rules) != self.runner.width:
            raise SmackdownError(
                f"{self.name} reads {self.runner.width} numbers, but an observation of "
                f"{describe_game(rules)} has {own_size(rules)}, or in a series "
                f"{WithMemory().size(rules)}, and that of a list of games has {ANY_GAME_SIZE}"
            )
        return super().at(rules)

    def own_game(self, rules: Rules) -> Rules | None:
        raise SmackdownError(
            f"{self.name} does not say which game it knows: load it with that game's rules, save "
            "it as a policy file, and adapt that"
        )


class Exportable(NeuralPolicy):
    """A live module. In a policy file it is a graph, and in a checkpoint just its weights."""

    pure = False

    @abstractmethod
    def graph(self) -> Graph:
        """One that is seen to play as the module does. Failing that, it raises GraphError."""

    @abstractmethod
    def weights(self) -> Arrays: ...

    @abstractmethod
    def with_weights(self, weights: Arrays) -> Self: ...


def is_graph_file(name: object) -> bool:
    return str(name).strip().lower().endswith(".onnx")


def read_graph(path: Path) -> Graph:
    with blaming(str(path)):
        check_size(path.stat().st_size)
        return BareGraph(Runner(path.read_bytes()))


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except GraphError as error:
        raise SmackdownError(f"{name} has a graph that cannot be played: {error}") from None
