"""Moves a run along its workflow's edges until it must wait or has ended. No I/O.

A branch, a round and a subflow are each a *strand*: steps that follow one another within a parent
step, which stays open meanwhile. The run itself is the outermost strand.
"""

from sayso.engine.flow.walk import Walk

__all__ = ["Walk"]
