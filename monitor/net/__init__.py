"""Guarded, bounded HTTP exchanges."""

from monitor.net.exchange import Exchange, Failure, Fault, FetchError, LocalFault
from monitor.net.network import Network
from monitor.net.session import Session

__all__ = ["Exchange", "Failure", "Fault", "FetchError", "LocalFault", "Network", "Session"]
