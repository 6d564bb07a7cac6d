import sys

from smackdown_training.cli import main

sys.exit(main())
