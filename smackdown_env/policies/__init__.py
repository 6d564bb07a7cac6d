"""What a policy is, how a user's is called and checked, and who sits in which seat.

Our other packages take the names below.
"""

from smackdown_env.policies.actor import (
    Actor,
    action_of,
    is_actor,
    kept_apart,
    reset_actors,
    unreadable_replies,
)
from smackdown_env.policies.border import call_users, users_code
from smackdown_env.policies.other_rules import OtherSize, fitted, other_rules_note, seated
from smackdown_env.policies.policy import (
    EAGER,
    BuiltInPolicy,
    FixedChance,
    Policy,
    Symmetrised,
    ask,
    check_policy,
    choose,
    is_pure,
    is_symmetric,
    recalling,
    series_of,
)
from smackdown_env.policies.sampling import SampledRound, follow_hands
from smackdown_env.policies.seating import (
    LEARNER,
    AnyAgent,
    Opponent,
    Player,
    Pool,
    Seating,
    SeatsAtOneTable,
    for_each_seat,
    move_of,
    seat_together,
)
