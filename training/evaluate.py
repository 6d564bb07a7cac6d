"""The same as `smackdown evaluate`."""

import sys

from smackdown_training.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
