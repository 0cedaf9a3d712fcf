"""The one way in which a task ends."""

from dataclasses import replace

from pydantic import JsonValue

from sayso.engine.effects import TaskEnded
from sayso.engine.errors import Conflict
from sayso.engine.progress import Progress
from sayso.engine.state import Task
from sayso.engine.status import TaskStatus
from sayso.engine.view import ending

ALREADY_RESOLVED = "already_resolved"


def end_task(
    progress: Progress, task: Task, status: TaskStatus, actor: str | None, **data: JsonValue
) -> Task:
    task = replace(task, status=status, resolved_at=progress.world.now)
    progress.put_task(task)
    progress.record(status.value, task_id=task.id, actor=actor, source_id=None, **data)
    progress.effects.append(TaskEnded(task.id))
    return task


def already_resolved(task: Task) -> Conflict:
    end = ending(task)
    assert end is not None
    return Conflict(
        f"This request has already ended, so nothing was changed. {end.sentence}",
        code=ALREADY_RESOLVED,
    )
