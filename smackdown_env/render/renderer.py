"""An environment's `render_mode`. Drawing libraries are imported only when they are used."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.engine import Game
from smackdown_env.game.naming import player_names
from smackdown_env.render.scene import draw_text, look_at

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 2}


class Renderer:
    def __init__(self, mode: str | None, view: str, players: int) -> None:
        self._names = player_names(players)
        if mode is not None and mode not in RENDER_METADATA["render_modes"]:
            raise SmackdownError(
                f"render_mode must be 'ansi', 'rgb_array', 'human' or None, not {shown(mode)}"
            )
        if view != "spectator" and view not in self._names:
            raise SmackdownError(
                f"view must be 'spectator' or 'player_0' to '{self._names[-1]}', not {shown(view)}"
            )
        self._mode = mode
        self._viewer = None if view == "spectator" else self._names.index(view)
        self._window_is_open = False

    def render(self, game: Game) -> NDArray[np.uint8] | str | None:
        if self._mode is None:
            gymnasium.logger.warn("render() does nothing, as no render_mode was given")
            return None
        deal = len(game.finished) + (not game.showdown)
        scene = look_at(game.state, self._viewer, self._names, game.dealer, deal)
        if self._mode == "ansi":
            return draw_text(scene)
        from smackdown_env.render.picture import draw_picture

        if self._mode == "rgb_array":
            return draw_picture(scene)
        from smackdown_env.render import window

        window.show(draw_picture(scene), RENDER_METADATA["render_fps"])
        self._window_is_open = True
        return None

    def close(self) -> None:
        if self._window_is_open:
            from smackdown_env.render import window

            window.close()
            self._window_is_open = False
