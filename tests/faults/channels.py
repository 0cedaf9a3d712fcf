"""The channels of both platforms, and each case's messages in them."""

import re
import threading
import time
from collections import defaultdict

PLATFORMS = ("slack", "teams")


def channel_name(platform, lane):
    return f"{platform}-{lane}"


def case_number(text):
    return int(re.search(r"Case (\d+)\?", text)[1])


class Channels:
    def __init__(self, slack, teams, lanes):
        self._simulators = {"slack": slack, "teams": teams}
        self._ids = {("slack", lane): f"C0LANE{lane:04}" for lane in range(lanes)}
        self._ids |= {("teams", lane): f"19:lane{lane}@thread.tacv2" for lane in range(lanes)}
        self._newest, self._first_seen = {}, {}
        self._lock = threading.Lock()
        for (platform, lane), channel in self._ids.items():
            self._simulators[platform].add_channel(channel, channel_name(platform, lane))

    @property
    def config(self):
        return {channel_name(*key): {key[0]: channel} for key, channel in self._ids.items()}

    def wait_for_copy(self, case, platform, patience):
        """The case's first message there as it first looked, or None if none comes."""
        deadline, where = time.monotonic() + patience, (platform, case.lane)
        while time.monotonic() < deadline:
            with self._lock:
                simulator, newest = self._simulators[platform], self._newest.get(where)
                for message in simulator.messages(self._ids[where], after=newest):
                    self._newest[where] = message
                    self._first_seen.setdefault((platform, case_number(message.text)), message)
                if found := self._first_seen.pop((platform, case.number), None):
                    return found
            time.sleep(0.1)
        return None

    def delete(self, platform, message):
        self._simulators[platform].delete_message(message)

    def surviving(self):
        """Every message as it is now, by its case's number and its platform."""
        found = defaultdict(list)
        for (platform, _), channel in self._ids.items():
            for message in self._simulators[platform].messages(channel):
                found[case_number(message.text), platform].append(message)
        return dict(found)
