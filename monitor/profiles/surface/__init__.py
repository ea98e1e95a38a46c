"""XENIA Surface 0.1."""

from monitor.profiles.surface.run import check

__all__ = ["check"]
