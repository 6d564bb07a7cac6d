"""What our other packages take from the compiled engine, beyond its public names."""

from smackdown_env.batch.engine import Engine, Flags, Indices
from smackdown_env.batch.snapshot import restore_snapshot, take_snapshot
from smackdown_env.batch.solo import Played, SoloTables, WithSoloTables
