"""What every kernel shares: how we compile and cache, threads, and short vectors.

Other folders take the names below. Kernels import the modules themselves, here and in `game`,
since a kernel is compiled again whenever anything that it imports has changed.
"""

from smackdown_env.compiled.cache import source_digest
from smackdown_env.compiled.jit import CORES, Array, in_threads
from smackdown_env.compiled.vectors import COMPLEXES, aligned_zeros
