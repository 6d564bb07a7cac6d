"""Training, evaluation and the `smackdown` command. For Python, see `.sb3` and `.matches`."""

__all__: list[str] = []
