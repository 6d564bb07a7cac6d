"""What every kernel shares: how we compile and cache, threads, and short vectors.

Our other packages take the names below. Their kernels import the modules themselves, here and
in `game`, since a kernel is compiled again whenever anything that it imports has changed.
"""

from smackdown_env.compiled.jit import CORES, Array, in_threads
from smackdown_env.compiled.vectors import aligned_zeros
