"""How a part that approvals do not depend on, such as tickets, joins the engine."""

from typing import Protocol

from sayso.engine.progress import Progress
from sayso.engine.state import Setting
from sayso.engine.store.database import Transaction


class Extension(Protocol):
    name: str
    """Stored in the setting of each of its runs, so it never changes."""

    def follow(self, tx: Transaction, progress: Progress) -> None:
        """Take in a change to one of its runs, and do that run's errands, before it is saved."""

    def readers(self, tx: Transaction, setting: Setting) -> tuple[str, ...]:
        """Who may now read every step of such a run, besides its owners, admins and auditors."""

    async def run(self) -> None:
        """Its background work, until cancelled."""
