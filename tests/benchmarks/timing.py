"""Taking turns, so that whatever else the machine does falls on every side alike."""

import asyncio
import time

PATIENCE = 120


async def interleaved(*sides, rounds, warm_up=1):
    """Each side's samples. A side is an async function that returns one, and the first rotates."""
    samples = [[] for _ in sides]
    for number in range(warm_up + rounds):
        for offset in range(len(sides)):
            turn = (number + offset) % len(sides)
            samples[turn].append(await sides[turn]())
    return [taken[warm_up:] for taken in samples]


async def timed(work):
    started = time.monotonic()
    await work
    return time.monotonic() - started


def batch(cycle, size, clients=1):
    """A side whose sample is the seconds that `size` cycles take, shared among the clients."""

    async def client(turns):
        for _ in turns:
            await cycle()

    async def side():
        turns = iter(range(size))
        return await timed(asyncio.gather(*(client(turns) for _ in range(clients))))

    return side


async def until(condition, what):
    """Return the first true value that `condition` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(0.01)
    return value
