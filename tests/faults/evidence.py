"""All that can be seen of each case from outside: the API, the channels and the receiver."""

import json
from collections import defaultdict
from dataclasses import dataclass

from tests.faults.channels import PLATFORMS, case_number
from tests.faults.playing import Record
from tests.support.server import CI, ROOT


@dataclass(frozen=True)
class Evidence:
    record: Record
    tasks: list[dict]
    """Those with the case's title, of which there should be one."""
    history: list[dict]
    messages: dict[str, list]
    calls: list
    accepted_calls: list

    @property
    def task(self):
        return self.tasks[0]

    def events(self, *types):
        return [event for event in self.history if event["type"] in types]

    def deliveries(self, platform):
        return [each for each in self.task["deliveries"] if each["channel"].startswith(platform)]


def gather(records, people, channels, receiver):
    """In this order, so that whatever the API calls finished has reached the simulators."""
    tasks = _grouped(_tasks(people), lambda task: case_number(task["title"]))
    audit = people.api(ROOT, "GET", "/audit").raise_for_status().text
    history = _grouped(map(json.loads, audit.splitlines()), lambda event: event["run_id"])
    messages = channels.surviving()
    calls, accepted = (
        _grouped(list(each), lambda call: case_number(call.json["title"]))
        for each in (receiver.calls, receiver.accepted)
    )
    return [
        Evidence(
            record,
            tasks[number := record.case.number],
            history[record.run_id],
            {platform: messages.get((number, platform), []) for platform in PLATFORMS},
            calls[number],
            accepted[number],
        )
        for record in records
    ]


def _tasks(people):
    query = {"limit": 200}
    while True:
        page = people.api(CI, "GET", "/tasks", params=query).raise_for_status().json()
        yield from page["items"]
        if page["next"] is None:
            return
        query["cursor"] = page["next"]


def _grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
