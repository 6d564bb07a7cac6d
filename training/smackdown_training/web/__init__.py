"""The server behind `smackdown web`, and its page. It needs the `web` extra."""
