"""Counting the usage of one call."""

from ..host.active import ActiveHost
from .host import Host


class Meter(Host):
    """It is not one of the application's Hosts, so it lets no thread go live."""

    def _apply(self, active: ActiveHost) -> None:
        active.counters += (self._count,)
