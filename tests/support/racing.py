"""Starting several actions at the same moment."""

import threading
from concurrent.futures import ThreadPoolExecutor


def at_once(*actions):
    barrier = threading.Barrier(len(actions))

    def run(action):
        barrier.wait()
        return action()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))
