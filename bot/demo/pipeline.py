"""The sample CI job. It asks through the API with an agent token, as any script would."""

import itertools
import time
from dataclasses import dataclass
from typing import Any

import httpx2

from sayso.bot.demo.cast import CY
from sayso.engine.errors import SaysoError

AGENT = "agent:ci"
PATIENCE_SECONDS = 30

_QUESTIONS = (
    {
        "title": "Grant read access to the orders database?",
        "body": "To trace the duplicate invoices that support reported.",
        "facts": {"Access": "read-only, for 2 hours"},
        "channels": ["security"],
        "timeout": "8h",
    },
    {
        "title": "Refund order 1042?",
        "body": "The customer was charged twice. This one is asked on the page only.",
        "facts": {"Amount": "$1,240.00"},
        "channels": [],
        "timeout": "3d",
    },
)


@dataclass(frozen=True)
class Started:
    run_id: str
    label: str


class Pipeline:
    """Its methods block, so keep them off the server's loop."""

    def __init__(self, url: str, token: str) -> None:
        self.started: list[Started] = []
        self._patches = itertools.count(2)
        self._api = httpx2.Client(
            base_url=f"{url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            # The visitor may pause for just as long as the server keeps a connection.
            limits=httpx2.Limits(max_keepalive_connections=0),
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        )

    def close(self) -> None:
        self._api.close()

    def ask_samples(self) -> None:
        """Each is posted before the next is asked, so the deploy is the newest everywhere."""
        for question in _QUESTIONS:
            people = {"approvers": ["release-managers"], "requester": CY.email}
            task = self._call("POST", "/tasks", question | people)
            self.started.append(Started(task["run_id"], task["title"].removesuffix("?")))
            self._await_posts(task["id"])
        for task_id in self.deploy():
            self._await_posts(task_id)

    def deploy(self) -> list[str]:
        """Start the deploy workflow for the next version. Returns the ids of its waiting tasks."""
        version = f"1.4.{next(self._patches)}"
        body = {"input": {"service": "api", "version": version}, "requester": CY.email}
        run = self._call("POST", "/workflows/deploy/runs", body)
        self.started.append(Started(run["id"], f"Deploy api {version}"))
        return list(run["pending_tasks"])

    def _await_posts(self, task_id: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            deliveries = self._call("GET", f"/tasks/{task_id}")["deliveries"]
            late = next((each for each in deliveries if each["state"] != "posted"), None)
            if late is None:
                return
            if late["state"] == "failed" or time.monotonic() > deadline:
                cause = late["error"] or "it took too long"
                raise SaysoError(f"The demo could not post to {late['channel']}: {cause}")
            time.sleep(0.05)

    def _call(self, method: str, path: str, body: object = None) -> Any:
        try:
            response = self._api.request(method, path, json=body)
        except httpx2.RequestError as error:
            raise SaysoError(f"The demo's server did not answer: {error!r}") from None
        if response.is_error:
            raise SaysoError(f"The demo's server refused a sample request: {response.text}")
        return response.json()
