"""All that can happen to a run or a task. Each command adds to a `Progress`, and does no I/O.

A command returns its refusal rather than raising it, since what came before must still be saved:
a task that was overdue, or the refusal's own line of history.
"""

from sayso.engine.commands.acting import (
    action_failed,
    call_ended,
    errand_ended,
    tool_ended,
    turn_ended,
)
from sayso.engine.commands.answering import Origin, admit, answer, check_voter, comment, recount
from sayso.engine.commands.approvers import check_giver, delegate, reassign
from sayso.engine.commands.cancelling import cancel, stop, supersede
from sayso.engine.commands.ending import ALREADY_RESOLVED
from sayso.engine.commands.starting import ask, start
from sayso.engine.commands.timers import sweep

__all__ = [
    "ALREADY_RESOLVED",
    "Origin",
    "action_failed",
    "admit",
    "answer",
    "ask",
    "call_ended",
    "cancel",
    "check_giver",
    "check_voter",
    "comment",
    "delegate",
    "errand_ended",
    "reassign",
    "recount",
    "start",
    "stop",
    "supersede",
    "sweep",
    "tool_ended",
    "turn_ended",
]
