"""A task as people see it. Chat messages and pages both draw this, so wording is written once.

Every string here may hold a user's text, and must be shown literally.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from sayso.engine.state import Task
from sayso.engine.status import Outcome, TaskStatus

BUTTONS = {Outcome.APPROVED: "Approve", Outcome.REJECTED: "Reject"}
OPEN_PAGE = "Open in sayso"
SHORTENED = "Shortened to fit. Open it in sayso to read the whole request."
NAMED_APPROVERS = 10


@dataclass(frozen=True)
class Ending:
    summary: str
    """How, who and where: "Approved by ana@example.com in Slack"."""
    at: datetime
    comment: str | None = None

    @property
    def sentence(self) -> str:
        return f"{self.summary} on {moment(self.at)}."


@dataclass(frozen=True)
class TaskView:
    id: str
    url: str
    status: TaskStatus
    title: str
    body: str
    facts: dict[str, str]
    links: dict[str, str]
    asked: str
    """Who asks: "Asked by agent:ci for ana@example.com in workflow deploy"."""
    audience: str
    """Who may answer: "Approvers: release-managers"."""
    expires_at: datetime
    ending: Ending | None
    """None while the task is pending, which is the only time that it has buttons."""


def view_task(task: Task, public_url: str) -> TaskView:
    question = task.question
    return TaskView(
        id=task.id,
        url=task_url(public_url, task.id),
        status=task.status,
        title=question.title,
        body=question.body,
        facts=question.facts,
        links=question.links,
        asked=_asked(task),
        audience=audience(question.approvers),
        expires_at=task.expires_at,
        ending=ending(task),
    )


def task_url(public_url: str, task_id: str) -> str:
    return f"{public_url}/approvals/{task_id}"


def run_url(public_url: str, run_id: str) -> str:
    return f"{public_url}/runs/{run_id}"


def ending(task: Task) -> Ending | None:
    if task.resolved_at is None:
        return None
    how = task.status.capitalize()
    if vote := task.deciding_vote:
        return Ending(f"{how} by {vote.person} {where(vote.via)}", task.resolved_at, vote.comment)
    if cancelled := task.cancellation:
        return Ending(f"{how} by {cancelled.by} {where(cancelled.via)}", task.resolved_at)
    return Ending(f"{how} without an answer", task.resolved_at)


def where(via: str) -> str:
    routes = {"web": "on the web page", "api": "through the API"}
    return routes.get(via, f"in {via.capitalize()}")


def moment(at: datetime) -> str:
    at = at.astimezone(UTC)
    return f"{at.day} {at:%b %Y at %H:%M} UTC"


def audience(approvers: list[str] | None) -> str:
    if approvers is None:
        return "Anyone who has this message can answer"
    others = len(approvers) - NAMED_APPROVERS
    more = f" and {others} more" if others > 0 else ""
    return f"Approvers: {', '.join(approvers[:NAMED_APPROVERS])}{more}"


def shorten(text: str, limit: int, measure: Callable[[str], int] = len) -> str:
    """Cut text, with an ellipsis, until `measure` (say, its encoded size) is within `limit`."""
    if measure(text) <= limit:
        return text
    fits, too_long = 0, len(text)
    while too_long - fits > 1:
        middle = (fits + too_long) // 2
        if measure(text[:middle] + "…") <= limit:
            fits = middle
        else:
            too_long = middle
    return text[:fits].rstrip() + "…"


def _asked(task: Task) -> str:
    requester = task.question.requester
    behalf = f" for {requester}" if requester not in (None, task.asked_by) else ""
    source = f" in workflow {task.workflow}" if task.workflow else ""
    return f"Asked by {task.asked_by}{behalf}{source}"
