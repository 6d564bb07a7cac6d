"""What our other packages take from the solver, beyond its public names."""

from smackdown_env.solver.advantage import Chosen, Worths, advantage, chosen_from, quick_scope
from smackdown_env.solver.baseline import scores_without_luck
from smackdown_env.solver.bayes import Bayes
from smackdown_env.solver.core.bounds import mean_of
from smackdown_env.solver.core.examination import NotAFunctionError
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.strategy import Strategy, plan_of
from smackdown_env.solver.estimation import Estimator, Prober, SeenMistake
from smackdown_env.solver.explanation import checked_position
from smackdown_env.solver.grading import exploitability_in_passing
from smackdown_env.solver.limits import (
    TOLERANCE,
    Limits,
    equilibrium_tolerance,
    quick_horizon,
    two_player_rules,
    why_no_bayes,
    why_no_quick_equilibrium,
    why_no_table,
    why_not_exact,
)
from smackdown_env.solver.mixing import Mixture, as_one_policy
from smackdown_env.solver.nash import quick_equilibrium, shortfall_note, tolerance_for
from smackdown_env.solver.review import review
