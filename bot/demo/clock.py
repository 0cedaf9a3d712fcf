"""The server's clock in the demo, which a visitor can move on."""

import time
from datetime import UTC, datetime, timedelta

SKIPS = {"1 hour": timedelta(hours=1), "1 day": timedelta(days=1)}


class DemoClock:
    def __init__(self) -> None:
        self._skips: list[tuple[float, timedelta]] = []

    def now(self) -> datetime:
        return self.at(time.time())

    def at(self, timestamp: float) -> datetime:
        """What it read at a real moment. The simulators keep real time."""
        ahead = sum((length for made, length in self._skips if made <= timestamp), timedelta())
        return datetime.fromtimestamp(timestamp, UTC) + ahead

    def skip(self, length: timedelta) -> None:
        self._skips.append((time.time(), length))


def local(at: datetime) -> datetime:
    """The visitor is at this machine, so its time zone is theirs."""
    return at.astimezone()
