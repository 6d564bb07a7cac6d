"""A scene as plain text."""

from smackdown_env.render.scene import Card, Scene

_CARDS_IN_A_LINE = 13


def draw_text(scene: Scene) -> str:
    header = f"{scene.round}   Stock {scene.stock}   Pot {scene.pot}"
    names = max(len(seat.name) for seat in scene.seats)
    widest = min(_CARDS_IN_A_LINE, max(len(seat.cards) for seat in scene.seats))
    lines = []
    for seat in scene.seats:
        cards = [_card(card) for card in seat.cards]
        first, *more = ("".join(cards[at : at + widest]) for at in range(0, len(cards), widest))
        about = "  ".join(filter(None, [seat.holding, seat.note and f"<{seat.note}>"]))
        marker = ">" if seat.to_act else "*" if seat.won else " "
        lines.append(f"{marker} {seat.name:<{names}}  {first:<{4 * widest}}  {about}")
        lines += [" " * (names + 4) + line for line in more]
    lines = [line.rstrip() for line in lines]
    rule = "-" * max(map(len, [header, scene.status, *lines]))
    return "\n".join([header, rule, *lines, rule, scene.status])


def _card(card: Card) -> str:
    """Four characters wide, with the winning cards in brackets."""
    name = card.name or "##"
    return f"{f'[{name}]' if card.winning else f'{name} ':>4}"
