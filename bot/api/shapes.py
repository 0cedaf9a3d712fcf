"""The API's own query strings and envelopes. Tasks and runs are the engine's shapes."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from sayso.engine.audit_export import ExportFormat
from sayso.engine.resources import EventResource, TaskResource
from sayso.engine.services.audit import AuditQuery
from sayso.engine.status import TaskStatus
from sayso.engine.values import Document

MAX_WAIT = 60
MAX_LIMIT = 200


class NoQuery(Document):
    pass


class WaitQuery(Document):
    wait: Annotated[float, AfterValidator(lambda wait: min(wait, MAX_WAIT))] = Field(
        0,
        ge=0,
        allow_inf_nan=False,
        description=f"Seconds to wait for the end. More than {MAX_WAIT} counts as {MAX_WAIT}.",
    )


class PageQuery(Document):
    limit: Annotated[int, AfterValidator(lambda limit: min(limit, MAX_LIMIT))] = Field(
        50, ge=1, description=f"Items per page. More than {MAX_LIMIT} counts as {MAX_LIMIT}."
    )
    cursor: str | None = Field(None, max_length=200, description="The last page's `next`.")


class TaskListQuery(PageQuery):
    status: TaskStatus | None = None
    workflow: str | None = None
    q: str = Field("", description="Words that must all occur in the question.")


class ExportQuery(AuditQuery):
    format: ExportFormat = "jsonl"


class TaskList(BaseModel):
    items: list[TaskResource]
    next: str | None


class EventList(BaseModel):
    items: list[EventResource]
    next: str | None


class Error(BaseModel):
    detail: str = Field(description="A sentence for a person.")
    code: str = Field(description="A stable name for a program.")
    task: TaskResource | None = Field(default=None, description="Only with `already_resolved`.")
