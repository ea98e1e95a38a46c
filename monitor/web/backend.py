"""What the web server needs of the daemon."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from sqlite_utils import Database

from monitor.model.config import Config
from monitor.model.site import Site

T = TypeVar("T")


class Backend(Protocol):
    @property
    def config(self) -> Config:
        """The config in force, which a reload replaces."""

    def problems(self) -> list[str]:
        """Empty while healthy. Anyone may read these, so they name no site."""

    def metrics_text(self) -> bytes:
        """Prometheus text format 0.0.4. Blocks."""

    async def write(self, work: Callable[[Database], T]) -> T:
        """Run `work` in a transaction on the writer thread. May raise `StoreError`."""

    async def recheck(self, site: Site) -> None:
        """Check every profile of a site now, and return once that is recorded."""
