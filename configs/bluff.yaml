# Self-play where a declaration is a bet of four more stakes, which may be a bluff.
format_version: 1
rules: bluff
