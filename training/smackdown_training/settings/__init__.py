"""The typed settings of a run, and reading them from files and the command line."""
