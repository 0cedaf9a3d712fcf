"""The `subflow` node: runs another workflow within this run."""

from collections.abc import Iterator

from pydantic import Field

from sayso.engine.config import Config
from sayso.engine.errors import Problem
from sayso.engine.nodes.base import ERROR, OK, REJECTED, Arguments, Node, RunSubflow, Visit
from sayso.engine.templates import render_mapping, template_problems
from sayso.engine.values import Text


class SubflowNode(Node):
    workflow: Text
    input: Arguments = Field(default_factory=dict)

    outcomes = (OK, REJECTED, ERROR)
    successes = (OK,)
    unattended = True

    def problems(self, config: Config) -> Iterator[Problem]:
        return template_problems(self.input, ("input",))

    def enter(self, visit: Visit) -> RunSubflow:
        return RunSubflow(self.workflow, render_mapping(self.input, visit.scope, ("input",)))
