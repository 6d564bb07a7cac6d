"""A reward for a language model's replies, in the form that TRL's `GRPOTrainer` takes.

Of `n` readable replies to one prompt, `k` gave the first answer, whose chance at the equilibrium
is `p`. Each gets

    lean     = (the equilibrium's chance of its action) - (the others that chose the same) / (n - 2)
    distance = k (k - 1) / (n (n - 1)) - 2 p k / n + p^2
    reward   = (lean - the group's mean lean - distance) / 2

The trainer takes the group's mean off each reward, so only a mixed group moves the model. Given
one reply of each kind, the other `n - 2` are a fair sample of the model, which is why `lean` has
that divisor: the expected gradient is then zero just where the model's chance is `p`. `distance` is
the same for the whole group, and so moves nothing. It is an unbiased estimate of the squared
distance from `p`, which makes the mean reward rise all the way to the equilibrium.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from smackdown_agents.text import goes_on_after_action, is_reasoning, read_reply, text_in
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import DECLARE

UNREADABLE = -1.0


class _Row(NamedTuple):
    prompt: Any
    reply: str
    tokens: Sequence[int] | None
    answers: Sequence[str]
    chance: float | None


def reply_reward(
    prompts: Sequence[Any], completions: Sequence[Any], **columns: Any
) -> list[float | None]:
    """TRL passes it the other columns of `positions`' rows. A row of another task gets None.

    A reply that is unreadable, or may have been cut off, gets -1.
    """
    answers, chances = columns.get("answers", ()), columns.get("equilibrium", ())
    if not len(prompts) == len(completions) == len(answers) == len(chances):
        raise SmackdownError(
            "reply_reward needs a prompt for each completion, and the columns answers and "
            "equilibrium of its row"
        )
    tokens = columns.get("completion_ids") or [None] * len(prompts)
    rows = list(map(_Row, prompts, map(_text_of, completions), tokens, answers, chances))
    # TRL spreads a prompt's replies over its processes, and each calls this with its own share.
    processes = sys.modules.get("torch.distributed") if "trainer_state" in columns else None
    if not (processes and processes.is_available() and processes.is_initialized()):
        return _rewards(rows)
    shares: list[list[_Row]] = [[] for _ in range(processes.get_world_size())]
    processes.all_gather_object(shares, rows)
    start = sum(map(len, shares[: processes.get_rank()]))
    return _rewards([row for share in shares for row in share])[start : start + len(rows)]


def _rewards(rows: Sequence[_Row]) -> list[float | None]:
    groups = defaultdict(list)
    for at, row in enumerate(rows):
        if row.answers and row.chance is not None:
            groups[json.dumps(row.prompt), float(row.chance)].append(at)
    if (fewest := min(map(len, groups.values()), default=3)) < 3:
        raise SmackdownError(
            f"reply_reward needs 3 or more replies to a prompt at once, and got {fewest}: raise "
            "num_generations or num_generations_eval, or if those are enough, make the per-device "
            "batch size (per_device_train_batch_size) a multiple of them"
        )
    rewards: list[float | None] = [None] * len(rows)
    finished = _finished([it.reply for it in rows], [it.tokens for it in rows])
    for (_, chance), group in groups.items():
        actions = {}
        for at in group:
            row = rows[at]
            opening = "<think>" if is_reasoning(_text_of(row.prompt)) else ""
            action = read_reply(opening + row.reply, row.answers) if finished[at] else None
            rewards[at] = UNREADABLE
            if action is not None:
                actions[at] = action == DECLARE
        for at, reward in zip(actions, group_rewards(list(actions.values()), chance), strict=True):
            rewards[at] = reward
    return rewards


def group_rewards(firsts: Sequence[bool], p: float) -> list[float]:
    """The formula above, for readable replies, each of which gave the first answer or did not."""
    n, k = len(firsts), sum(firsts)
    if n < 2:
        return [0.0] * n
    leans = [0.0, 0.0]  # two replies leave no sample of the model, so any lean would be a bias
    if n > 2:
        leans = [p - (k - 1) / (n - 2) if it else 1 - p - (n - k - 1) / (n - 2) for it in firsts]
    distance = k * (k - 1) / (n * (n - 1)) - 2 * p * k / n + p**2
    return [(lean - sum(leans) / n - distance) / 2 for lean in leans]


def _finished(replies: Sequence[str], tokens: Sequence[Sequence[int] | None]) -> list[bool]:
    """TRL passes on the replies that it has cut off, and does not mark them. One that ends with its
    action, as the prompt asks, counts. So does one that goes on, if it is seen to have stopped by
    itself: its last token is that of a reply shorter than the longest, or with no tokens to go by,
    it ends a sentence."""
    if written := [it for it in tokens if it]:
        longest = max(map(len, written))
        stops = {it[-1] for it in written if len(it) < longest}
        stopped = [it[-1] in stops if it else False for it in tokens]
    else:
        stopped = [it.rstrip().endswith((".", "!")) for it in replies]
    return [
        it or not goes_on_after_action(reply) for reply, it in zip(replies, stopped, strict=True)
    ]


def _text_of(said: Any) -> str:
    """From plain text, or from a chat's last message."""
    return said if isinstance(said, str) else text_in(said[-1].get("content"))
