"""xenia-monitor: rechecks what sites promise to AI agents, and tells when a promise is lost."""

from monitor.product import VERSION as __version__  # noqa: N811 - Python's usual name

__all__ = ["__version__"]
