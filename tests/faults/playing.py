"""Plays one case, as patient people and a careful script would, and notes what they saw."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import httpx2

from tests.faults.company import request_for
from tests.faults.people import Heard, Receipt
from tests.faults.plan import LATECOMER, OUTSIDER, PLATFORM_OF, WITHOUT_CHAT, Case, Move
from tests.support.server import CI

TRIES = 3
PAUSE = 0.3


@dataclass
class Record:
    case: Case
    run_id: str
    receipts: list[Receipt] = field(default_factory=list)
    never_posted: list[str] = field(default_factory=list)
    deleted_from: str | None = None
    strays: list[str] = field(default_factory=list)
    """The platform of each message that came to light only when it was clicked at the end."""


class Player:
    def __init__(self, people, channels, patience):
        self._people, self._channels, self._patience = people, channels, patience

    def play(self, case):
        path, body = request_for(case)
        asked = self._insist("POST", path, {"Idempotency-Key": str(case.number)}, json=body)
        record = Record(case, asked["id" if case.in_run else "run_id"])
        # A run that had to be asked for again may have expired by now.
        for task_id in asked["pending_tasks"] if case.in_run else [asked["id"]]:
            self._race(record, task_id, self._copies(record))
            if not case.expires:
                self._see_to_an_end(record, task_id)
        return record

    def _copies(self, record):
        case, copies = record.case, {}
        for platform in () if case.story in WITHOUT_CHAT else case.platforms:
            if copy := self._channels.wait_for_copy(case, platform, self._patience):
                copies[platform] = copy
            else:
                record.never_posted.append(platform)
        if case.deleted_from in copies:
            self._channels.delete(case.deleted_from, copies.pop(case.deleted_from))
            record.deleted_from = case.deleted_from
        return copies

    def _race(self, record, task_id, copies):
        def make(move):
            platform = PLATFORM_OF.get(move.route)
            if platform and platform not in copies:
                return
            time.sleep(move.delay)
            for _ in range(1 if move.person == OUTSIDER else TRIES):
                receipt = self._people.act(move, task_id, copies.get(platform))
                record.receipts.append(receipt)
                if receipt.heard in (Heard.TAKEN, Heard.LATE, Heard.SAVED):
                    return
                time.sleep(PAUSE)

        with ThreadPoolExecutor(len(record.case.moves) or 1) as hands:
            list(hands.map(make, record.case.moves))

    def _see_to_an_end(self, record, task_id):
        deadline = time.monotonic() + self._patience
        while not any(receipt.heard is Heard.LATE for receipt in record.receipts):
            if self._insist("GET", f"/tasks/{task_id}")["status"] != "pending":
                return
            assert time.monotonic() < deadline, f"{record.case.title} cannot be answered."
            record.receipts.append(self._people.act(Move("api", LATECOMER, "rejected", 0), task_id))

    def _insist(self, *request, **keys):
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            try:
                response = self._people.api(CI, *request, **keys)
                if response.status_code != 503:
                    assert response.is_success, f"{request}: {response} {response.text}"
                    return response.json()
            except httpx2.TransportError:
                pass
            time.sleep(PAUSE)
        raise AssertionError(f"No server answered {request}.")
