"""A window that shows pictures at a watchable pace."""

import numpy as np
import pygame
from numpy.typing import NDArray

_clock = pygame.time.Clock()


def show(picture: NDArray[np.uint8], frames_per_second: float) -> None:
    frame = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
    window = pygame.display.get_surface()
    if window is None or window.get_size() != frame.get_size():
        pygame.display.init()
        pygame.display.set_caption("Smackdown")
        window = pygame.display.set_mode(frame.get_size())
    pygame.event.pump()
    window.blit(frame, (0, 0))
    pygame.display.flip()
    _clock.tick(frames_per_second)


def close() -> None:
    pygame.display.quit()
