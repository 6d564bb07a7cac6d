"""The command line: its flags, and one module for each verb, with a function `run(args)`."""
