"""Telling the user how to install an optional part."""

import re
from importlib import metadata

from smackdown_env.errors import SmackdownError


def require_extra(extra: str, purpose: str) -> None:
    """Stop with the install command if any package of this extra is missing."""
    needs = [line.partition(";") for line in metadata.requires("smackdown") or []]
    wanted = [need.strip() for need, _, marker in needs if f'extra == "{extra}"' in marker]
    try:
        for need in wanted:
            metadata.version(re.split(r"[^\w.-]", need)[0])
    except metadata.PackageNotFoundError:
        quoted = " ".join(f'"{need}"' for need in wanted)  # as every shell reads it
        raise SmackdownError(
            f'{purpose} needs the {extra} extra. In a clone, run: pip install ".[{extra}]" '
            f"-c constraints.txt   Elsewhere: pip install {quoted}"
        ) from None
