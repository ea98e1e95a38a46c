"""PROBE 0.1, for a site's own manifest (`probe`) and for the operator's assertions (`custom`)."""

from monitor.profiles.probe.checks import check_problem
from monitor.profiles.probe.custom import check_custom
from monitor.profiles.probe.published import check

__all__ = ["check", "check_custom", "check_problem"]
