"""PROBE 0.1, for a site's own manifest (`probe`) and for the operator's assertions (`custom`)."""

from monitor.profiles.probe.checks import check_problem

__all__ = ["check_problem"]
