"""The table as text, as a picture and in a window.

Our other packages take the names below.
"""

from smackdown_env.render.scene import Scene, combination_name, look_at
from smackdown_env.render.text import draw_text
