"""Saved SB3 models name their classes by module, and some name these two. They must stay."""

import sys

from smackdown_training.learners.sb3 import algorithms, policies

sys.modules[f"{__name__}.algorithms"] = algorithms
sys.modules[f"{__name__}.policies"] = policies
