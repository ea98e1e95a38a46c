"""The command line. Commands are thin calls into the rest of the package."""

from monitor.cli.root import main

__all__ = ["main"]
