"""The same as `smackdown train`."""

import sys

from smackdown_training.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
