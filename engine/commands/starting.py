"""The two ways in which a run begins."""

from sayso.engine.progress import Progress
from sayso.engine.state import Question, Task

ASK_NODE = "ask"


def start(progress: Progress, node_id: str) -> None:
    _started(progress)
    progress.advance(node_id)


def ask(progress: Progress, question: Question) -> Task:
    """Make a run of one question. Raises `Invalid` if too few could approve it."""
    _started(progress)
    return progress.ask(progress.open_step(ASK_NODE), question)


def _started(progress: Progress) -> None:
    run = progress.state.run
    progress.record("run_started", actor=run.started_by, requester=run.requester)
