"""The version of each kind of file that we store, and the way up from older versions."""

from collections.abc import Callable, Mapping
from typing import Any

from smackdown_env.errors import SmackdownError, shown

VERSIONS = {
    "policy": 3,
    "checkpoint": 3,
    "run": 1,
    "config": 1,
    "sweep": 1,
    "report": 1,
    "record": 1,
    "choice log": 1,
}

Content = dict[str, Any]
Migrations = Mapping[int, Callable[[Content], Content]]
"""By version, a function from that version's content to the next one's. A version with no entry
is a valid file of the next version as it stands."""


def upgraded(
    kind: str, content: Content, where: str = "", migrations: Migrations | None = None
) -> Content:
    """`content`, whose `format_version` may be an older one, in the current form of its kind."""
    version, current, where = content["format_version"], VERSIONS[kind], where or f"the {kind}"
    if isinstance(version, float) and version.is_integer():
        version = int(version)
    if type(version) is not int or version < 1:
        raise SmackdownError(f"{where} has format version {shown(version)}, which does not exist")
    if version > current:
        raise SmackdownError(
            f"{where} has format version {version}, but this Smackdown reads up to {current}: "
            "upgrade Smackdown"
        )
    for old in range(version, current):
        if migrations and old in migrations:
            content = migrations[old](content)
    return content | {"format_version": current}
