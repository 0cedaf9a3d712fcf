"""An agent step's progress, as its channels see it. Every string must be shown literally."""

from dataclasses import dataclass

from sayso.engine.view import Ending

OPEN_RUN = "Open the run"
MAX_LINES = 12
MAX_LINE = 300


@dataclass(frozen=True)
class StepView:
    url: str
    """The run's page."""
    title: str
    """Such as "Agent writer, at step draft of workflow post"."""
    standing: str
    """Where it is now: "Working", "Awaiting input", "Finished", "Failed" or "Cancelled"."""
    lines: tuple[str, ...]
    """What it has done, oldest first: at most `MAX_LINES`, each of at most `MAX_LINE`."""
    ending: Ending | None
