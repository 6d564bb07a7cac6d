"""The table as text, as a picture and in a window.

Other folders take the names below, and `picture` when they draw one, as it loads Pillow.
"""

from smackdown_env.render.renderer import RENDER_METADATA, Renderer
from smackdown_env.render.scene import Scene, combination_name, look_at
from smackdown_env.render.text import draw_text
