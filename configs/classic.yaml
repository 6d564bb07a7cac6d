# Self-play on the plain game. Declaring at once is perfect play here.
format_version: 1
rules: classic
