"""Pickles name a class by its module. Those of earlier releases name these, so they must stay."""

import sys

from smackdown_env.game import rules, state

sys.modules["smackdown_env.rules"] = rules
sys.modules["smackdown_env.state"] = state
