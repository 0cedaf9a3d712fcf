"""What every service works with."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from sayso.engine.config import Config
from sayso.engine.jobs.job import JobQueue
from sayso.engine.people import Directory
from sayso.engine.services.watch import Watch
from sayso.engine.store import people
from sayso.engine.store.database import Database, Transaction

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """Unguessable, because the link to a task with no approvers is the right to answer it."""
    return secrets.token_hex(16)


@dataclass
class Context:
    database: Database
    queue: JobQueue
    watch: Watch
    config: Config
    """Replaced whole when the file changes."""
    public_url: str
    clock: Clock
    platforms: tuple[str, ...] = ()
    """The chat platforms that have credentials."""

    def directory(self, tx: Transaction) -> Directory:
        """The config's directory, and who is disabled."""
        return self.config.directory.disabling(people.disabled(tx))
