"""Measurements of the installed program, from outside. Their figures are in docs/performance.md."""
