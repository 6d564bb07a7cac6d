"""Scripted, solved and trained agents, and the files that hold them.

The public names are in `__init__.pyi`. Each is imported when it is first used, so that
`smackdown --help` can read `kinds` without waiting for NumPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
