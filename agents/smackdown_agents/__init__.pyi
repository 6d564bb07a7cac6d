from .files import network_policy as network_policy
from .files import save as save
from .language_model import LanguageModel as LanguageModel
from .specs import load as load
from .styles import population as population
from .text import TextActor as TextActor
from .text import TextPolicy as TextPolicy
