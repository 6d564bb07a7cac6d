"""Scripted, solved and trained agents, and the files that hold them."""

from smackdown_agents.files import save
from smackdown_agents.specs import load
from smackdown_agents.styles import population
from smackdown_agents.text import TextActor, TextPolicy

__all__ = ["TextActor", "TextPolicy", "load", "population", "save"]
