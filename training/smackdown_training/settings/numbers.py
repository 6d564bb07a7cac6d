"""Numbers as people type them, in configs and in flags."""

import math
import re
from decimal import Decimal, InvalidOperation

MAX_DEALS = 10**10  # in one match
ACTOR_DEALS = 1000  # in a match, by default, where an actor plays
AUDIT_CHOICES = 2000
EXPLOITER_STEPS = 8_000_000
HAS_A_COMMA = "has a comma: write decimals as 0.003 and thousands as 1_000"


def read_real(text: str) -> float:
    """'0.003', '3e-3' or '1_000'. The ValueError says what is wrong, without the value."""
    return float(_read(text, "0.003, 3e-3 or 1_000"))


def read_whole(text: str) -> int:
    """'1000000', '1e6' or '1_000_000'."""
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text.strip()):
        raise ValueError("could be a decimal or thousands: leave the point out")
    number = _read(text, "64, 1e6 or 1_000")
    if number != number.to_integral_value():
        raise ValueError("must be a whole number")
    return int(number)


def _read(text: str, examples: str) -> Decimal:
    if "," in text:
        raise ValueError(HAS_A_COMMA)
    try:
        number = Decimal(text)
    except InvalidOperation:
        raise ValueError(f"must be a number, such as {examples}") from None
    if not number.is_finite() or not math.isfinite(number):
        raise ValueError("must be a finite number")
    return number
