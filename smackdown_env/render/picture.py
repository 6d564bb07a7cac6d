"""A scene as a picture. Its size depends only on the number of players, as video needs."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from smackdown_env.render.scene import Card, Scene, Seat

WIDTH = 800
_SMOOTHING = 2  # drawn this much larger and then shrunk, since Pillow does not antialias shapes
_EDGE, _GAP, _SEAT, _MIDDLE = 32, 10, 112, 112
_CARD_WIDTH, _CARD_HEIGHT = 44, 62

_ROOM, _RAIL, _FELT, _MAT = "#14181f", "#5b3a21", "#17694a", "#12543b"
_WHITE, _PALE, _GOLD, _INK = "#fbfaf5", "#b5dcc9", "#ffcf4a", "#1d2230"
_BACK, _BACK_TRIM = "#a32638", "#d9808b"


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * _SMOOTHING)


class _Canvas:
    def __init__(self, height: int) -> None:
        self.image = Image.new("RGB", (WIDTH * _SMOOTHING, height * _SMOOTHING), _ROOM)
        self._draw = ImageDraw.Draw(self.image)

    def box(
        self, at: tuple[float, float, float, float], radius: int, fill: str, edge: str, line: int
    ) -> None:
        x, y, width, height = (_SMOOTHING * number for number in at)
        corners = x, y, x + width, y + height
        self._draw.rounded_rectangle(corners, radius * _SMOOTHING, fill, edge, line * _SMOOTHING)

    def text(self, x: float, y: float, text: str, size: int, fill: str, anchor: str = "lm") -> None:
        self._draw.text((x * _SMOOTHING, y * _SMOOTHING), text, fill, _font(size), anchor)


def draw_picture(scene: Scene) -> NDArray[np.uint8]:
    """Seats run clockwise round the stock and the pot, with the first at the bottom."""
    rows = _in_rows(scene.seats)
    rows.insert(len(rows) // 2, [])
    height = 2 * _EDGE + _MIDDLE + (len(rows) - 1) * (_SEAT + _GAP)
    canvas = _Canvas(height)
    canvas.box((6, 6, WIDTH - 12, height - 12), 44, _FELT, _RAIL, 12)
    y = _EDGE
    for row in rows:
        if not row:
            _draw_middle(canvas, scene, y)
        width = (WIDTH - 2 * _EDGE + _GAP) / max(1, len(row))
        for column, seat in enumerate(row):
            _draw_seat(canvas, seat, _EDGE + column * width, y, width - _GAP)
        y += (_SEAT if row else _MIDDLE) + _GAP
    return np.array(canvas.image.reduce(_SMOOTHING))


def _in_rows(seats: list[Seat]) -> list[list[Seat]]:
    """From the top down. Play goes up the left side and down the right."""
    if len(seats) == 2:
        return [[seats[1]], [seats[0]]]
    half = len(seats) // 2
    if len(seats) % 2:
        return [*([seats[half - row], seats[half + 1 + row]] for row in range(half)), [seats[0]]]
    return [[seats[half - 1 - row], seats[half + row]] for row in range(half)]


def _draw_middle(canvas: _Canvas, scene: Scene, y: float) -> None:
    for depth in range(-(-scene.stock // 9)):
        _draw_card(canvas, Card(), _EDGE + 30 + 2 * depth, y + 20 - 2 * depth)
    canvas.text(_EDGE + 56, y + 98, f"Stock {scene.stock}", 15, _PALE, "mm")
    pot = WIDTH - _EDGE - 56
    for chip in range(len(scene.seats)):
        stack, level = divmod(chip, 6)
        left = pot - 20 + (44 * stack - 22 if len(scene.seats) > 6 else 0)
        canvas.box((left, y + 68 - 10 * level, 40, 11), 5, _GOLD, _RAIL, 1)
    canvas.text(pot, y + 98, f"Pot {scene.pot}", 15, _PALE, "mm")
    canvas.text(WIDTH / 2, y + 38, scene.round, 16, _PALE, "mm")
    size = min(24, 1080 // len(scene.status))
    canvas.text(WIDTH / 2, y + 68, scene.status, size, _WHITE, "mm")


def _draw_seat(canvas: _Canvas, seat: Seat, x: float, y: float, width: float) -> None:
    edge = _GOLD if seat.won else _WHITE if seat.to_act else _MAT
    canvas.box((x, y, width, _SEAT), 14, _MAT, edge, 2)
    title = f"{seat.name}  ({seat.note})" if seat.note else seat.name
    size = 16 if width > WIDTH / 2 else 12
    canvas.text(x + 14, y + 19, title, size, _GOLD if seat.won else _WHITE)
    canvas.text(x + width - 14, y + 19, seat.holding, size, _PALE, "rm")
    count = len(seat.cards)
    stride = min(_CARD_WIDTH + 6, (width - 28 - _CARD_WIDTH) / max(1, count - 1))
    left = x + (width - _CARD_WIDTH - stride * (count - 1)) / 2
    for at, card in enumerate(seat.cards):
        _draw_card(canvas, card, left + at * stride, y + (33 if card.winning else 40), stride)


def _draw_card(
    canvas: _Canvas, card: Card, x: float, y: float, showing: float = _CARD_WIDTH
) -> None:
    outline = x, y, _CARD_WIDTH, _CARD_HEIGHT
    if card.name is None:
        canvas.box(outline, 5, _BACK, _WHITE, 1)
        canvas.box((x + 6, y + 6, _CARD_WIDTH - 12, _CARD_HEIGHT - 12), 3, _BACK, _BACK_TRIM, 1)
        return
    canvas.box(outline, 5, _GOLD if card.winning else _WHITE, _INK, 1)
    if showing >= _CARD_WIDTH:
        canvas.text(x + _CARD_WIDTH / 2, y + _CARD_HEIGHT / 2, card.name, 28, _INK, "mm")
    else:
        canvas.text(
            x + showing / 2 + 1, y + 15, card.name, min(18, int(showing * 0.75)), _INK, "mm"
        )
