"""Stored files: their format versions, and writing them whole or not at all.

Our other packages take the names below.
"""

from smackdown_env.storage.arrays import Arrays, read_arrays, write_arrays
from smackdown_env.storage.formats import VERSIONS, Content, upgraded
from smackdown_env.storage.writing import write_atomically
