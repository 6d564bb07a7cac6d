"""Training, evaluation and the `smackdown` command. See also `.sb3` and `.matches`.

The public names are in `__init__.pyi`. They take a second to import, which `smackdown --help`
should not wait for, so each is imported when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
