"""`/metrics`: what this process has done, and what the store says now. It starts no check."""

from monitor.metrics.exporter import Metrics

__all__ = ["Metrics"]
