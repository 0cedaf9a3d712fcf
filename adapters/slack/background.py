"""Work that outlasts the request that began it, but not the adapter."""

import asyncio
from collections.abc import Coroutine
from typing import Any


class Background:
    """Unlike in a `TaskGroup`, a task that fails here cancels neither the others nor the server."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
