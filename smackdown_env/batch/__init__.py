"""The compiled engine, which steps thousands of games in one call."""

from smackdown_env.batch.tables import Step, Tables

__all__ = ["Step", "Tables"]
