"""One module for each verb, with a function `run(args)`."""
