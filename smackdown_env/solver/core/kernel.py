"""The compiled inner loops of the lattice and of two-player showdowns."""

from smackdown_env.compiled.jit import Array, compiled, inlined, u64

COLUMNS = 8  # of a table by strength. A longer ladder takes two tables


@inlined
def _add_scaled(target: Array, source: Array, weight: float) -> None:
    for i in range(len(target)):
        target[i] += weight * source[i]


@inlined
def _gather_one(
    row: Array, source: Array, shift: int, starts: Array, targets: Array, cards: Array, scale: float
) -> None:
    for hand in range(len(row)):
        total = 0.0
        for link in range(starts[hand], starts[hand + 1]):
            total += cards[link] * source[u64(targets[link] + shift)]
        row[hand] += scale * total


@inlined
def _gather_eight(
    row: Array, source: Array, shift: int, starts: Array, targets: Array, cards: Array, scale: float
) -> None:
    """As `_gather_one`, for a column per strength. Named sums stay in registers."""
    for hand in range(len(row) // COLUMNS):
        a = b = c = d = e = f = g = h = 0.0
        for link in range(starts[hand], starts[hand + 1]):
            w, at = cards[link], u64(targets[link] + shift) * u64(COLUMNS)
            x = source[at:]
            a, b, c, d = a + w * x[0], b + w * x[1], c + w * x[2], d + w * x[3]
            e, f, g, h = e + w * x[4], f + w * x[5], g + w * x[6], h + w * x[7]
        for column, total in enumerate((a, b, c, d, e, f, g, h)):
            row[u64(COLUMNS * hand + column)] += scale * total


@compiled
def add_neighbours(
    rows: Array,
    first_low: Array,
    source_rows: Array,
    source_first_low: Array,
    low_starts: Array,
    low_targets: Array,
    low_cards: Array,
    high_starts: Array,
    high_targets: Array,
    high_cards: Array,
    scale: float,
    source: Array,
    result: Array,
) -> None:
    """Add to each hand the weighted sum over its neighbours. A row is one high half."""
    columns = len(result) // rows[-1]
    for high in range(len(first_low)):
        row = result[columns * rows[high] : columns * rows[high + 1]]
        if len(row) == 0:
            continue
        for link in range(high_starts[high], high_starts[high + 1]):
            neighbour = source[columns * source_rows[high_targets[link]] :]
            _add_scaled(row, neighbour, scale * high_cards[link])
        shift, starts = source_rows[high] - source_first_low[high], low_starts[first_low[high] :]
        if columns == 1:
            _gather_one(row, source, shift, starts, low_targets, low_cards, scale)
        else:
            _gather_eight(row, source, shift, starts, low_targets, low_cards, scale)


@compiled
def add_payoffs(weights: Array, strength: Array, payoffs: Array, result: Array) -> None:
    """`result[hand, mine] += weights[hand] * payoffs[mine, strength[hand]]`."""
    for hand in range(len(weights)):
        for mine in range(COLUMNS):
            result[hand, mine] += weights[hand] * payoffs[mine, u64(strength[hand])]


@compiled
def own_column(table: Array, strength: Array, first: int, result: Array) -> None:
    """For the hands whose strength has a column in this table, which starts at `first`."""
    for hand in range(len(result)):
        column = u64(strength[hand] - first)
        if column < COLUMNS:
            result[hand] = table[hand, column]
