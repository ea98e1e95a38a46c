"""Guarded, bounded HTTP exchanges. Nothing outside this package knows which transport runs."""

from monitor.net.exchange import Exchange, Failure, Fault, LocalFault
from monitor.net.network import Network
from monitor.net.session import Session

__all__ = ["Exchange", "Failure", "Fault", "LocalFault", "Network", "Session"]
