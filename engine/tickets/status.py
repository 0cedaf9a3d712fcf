"""The words for where a ticket and its work stand. They are stored, and shown by the API."""

from enum import StrEnum


class Status(StrEnum):
    TODO = "todo"
    IN_PROGRESS = "in_progress"
    IN_REVIEW = "in_review"
    AWAITING_HUMAN = "awaiting_human"
    BLOCKED = "blocked"
    DONE = "done"
    CANCELLED = "cancelled"

    @property
    def finished(self) -> bool:
        return self in (Status.DONE, Status.CANCELLED)

    @property
    def active(self) -> bool:
        """Nothing holds the work up."""
        return self in (Status.TODO, Status.IN_PROGRESS)

    @property
    def label(self) -> str:
        return "To do" if self is Status.TODO else self.replace("_", " ").capitalize()


class Until(StrEnum):
    COMMENT = "comment"
    CHILDREN = "children"
    DONE = "done"


class ExecutionStatus(StrEnum):
    WORKING = "working"
    WAITING = "waiting"
    FAILED = "failed"
    """Its last turn did nothing outside, so the next comment may simply try again."""
    STOPPED = "stopped"
    """Nothing wakes it but its owner."""
    FINISHED = "finished"
    ENDED = "ended"

    @property
    def halted(self) -> bool:
        """Its owner can recover it."""
        return self in (ExecutionStatus.STOPPED, ExecutionStatus.FAILED)

    @property
    def at_work(self) -> bool:
        return self not in (ExecutionStatus.FINISHED, ExecutionStatus.ENDED)
