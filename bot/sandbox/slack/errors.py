"""How Slack's Web API says no."""

from typing import Any


class ApiError(Exception):
    """Sent as HTTP 200 with `ok: false`, as Slack sends nearly every failure."""

    def __init__(self, error: str, **details: Any) -> None:
        super().__init__(error)
        self.body = {"ok": False, "error": error, **details}
