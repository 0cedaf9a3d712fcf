"""The Slack simulator as the rows use it."""

import asyncio
import time
from dataclasses import dataclass, field

from sayso.bot.sandbox.faults import Fault
from sayso.bot.sandbox.slack import SlackSimulator


def workspace(channels):
    slack = SlackSimulator()
    for channel in channels:
        slack.add_channel(channel, channel.lower())
    return slack


@dataclass
class Slow(Fault):
    """Every call takes this long. `finished` has when each was done, on the monotonic clock."""

    times: int | None = None
    seconds: float = 0
    finished: list[float] = field(default_factory=list)

    async def strike(self, request, handle):
        await asyncio.sleep(self.seconds)
        response = await handle()
        self.finished.append(time.monotonic())
        return response
