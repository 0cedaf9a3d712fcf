"""A workflow's definition, and the checks that it must pass before any run uses it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field, JsonValue

from sayso.engine.config import Config
from sayso.engine.errors import InvalidFields, Problem, unknown
from sayso.engine.form_spec import Fields, FieldSpec, fields_of
from sayso.engine.forms import FormField
from sayso.engine.nodes import NODE_TYPES
from sayso.engine.nodes.base import ERROR, Node
from sayso.engine.nodes.condition import ConditionNode
from sayso.engine.nodes.end import EndNode
from sayso.engine.nodes.wait import CANCELLED
from sayso.engine.nodes.webhook import WebhookNode
from sayso.engine.people import is_agent
from sayso.engine.question import unknown_people
from sayso.engine.values import Document, Name, Text, matching

REFUSALS = ("rejected", "expired", ERROR)

NodeId = Annotated[
    str,
    matching(
        r"[a-z][a-z0-9_]*",
        "a node's id is lower-case letters, digits and '_', and starts with a letter",
    ),
]


class _Outline(Document):
    name: Name
    description: Text = ""
    inputs: Fields | None = None
    starters: list[Text] = Field(default_factory=list, min_length=1, max_length=500)
    start: Text
    nodes: dict[NodeId, dict[str, Any]] = Field(min_length=1, max_length=500)


@dataclass(frozen=True)
class Workflow:
    name: str
    start: str
    nodes: dict[str, Node]
    description: str = ""
    inputs: list[FieldSpec] | None = None
    """None means that any input is taken."""
    starters: list[str] | None = None
    """Addresses, roles and agents. None means anyone."""

    @classmethod
    def parse(cls, data: object) -> "Workflow":
        """Check the shape alone, which is all that a stored release must still pass."""
        outline = _Outline.parse(data)
        nodes: dict[str, Node] = {}
        problems: list[Problem] = []
        for node_id, keys in outline.nodes.items():
            try:
                nodes[node_id] = _node_type(keys).parse(keys)
            except InvalidFields as error:
                problems += [problem.under("nodes", node_id) for problem in error.problems]
        if problems:
            raise InvalidFields(problems)
        starters = outline.starters or None
        return cls(
            outline.name, outline.start, nodes, outline.description, outline.inputs, starters
        )

    @cached_property
    def fields(self) -> tuple[FormField, ...]:
        return fields_of(self.inputs)

    @cached_property
    def sheltered(self) -> frozenset[str]:
        """The webhooks on either side of a wait that has a `cancelled` edge.

        Cancelling does not cut them short: a grant could land unseen, or its revoke be dropped.
        """
        waits = {node_id for node_id, node in self.nodes.items() if CANCELLED in node.next}
        unattended = {
            node_id: set(node.next.values())
            for node_id, node in self.nodes.items()
            if isinstance(node, WebhookNode | ConditionNode)
        }
        before = set(waits)
        while more := {n for n, to in unattended.items() if to & before} - before:
            before |= more
        after = {target for wait in waits for target in self.nodes[wait].next.values()}
        while more := {n for source in after for n in unattended.get(source, ())} - after:
            after |= more
        return frozenset((before | after) & unattended.keys())

    def definition(self) -> dict[str, JsonValue]:
        """The form that a release stores, and that `parse` reads."""
        nodes: dict[str, JsonValue] = {
            node_id: node.model_dump(mode="json", by_alias=True, exclude_unset=True)
            for node_id, node in self.nodes.items()
        }
        keys: dict[str, JsonValue] = {"name": self.name, "description": self.description}
        if self.inputs:
            keys["inputs"] = [f.model_dump(mode="json", exclude_unset=True) for f in self.inputs]
        if self.starters:
            keys["starters"] = [*self.starters]
        return keys | {"start": self.start, "nodes": nodes}

    def check(self, config: Config) -> None:
        # A misspelt edge also strands the nodes behind it, which would only be noise.
        problems = list(self._edge_problems()) or [*self._unreachable(), *self._unstated_ends()]
        people = [None if is_agent(name) else name for name in self.starters or ()]
        problems += unknown_people(people, ("starters",), config)
        for node_id, node in self.nodes.items():
            problems += [problem.under("nodes", node_id) for problem in node.problems(config)]
        if problems:
            raise InvalidFields(problems)

    def _edge_problems(self) -> Iterator[Problem]:
        if self.start not in self.nodes:
            yield Problem(("start",), unknown("node", self.start, self.nodes))
        for node_id, node in self.nodes.items():
            for outcome, target in node.next.items():
                place = ("nodes", node_id, "next", outcome)
                if outcome not in node.outcomes:
                    yield Problem(place, unknown("outcome", outcome, node.outcomes))
                elif target not in self.nodes:
                    yield Problem(place, unknown("node", target, self.nodes))

    def _unreachable(self) -> Iterator[Problem]:
        reached = self._reachable([self.start])
        for node_id in self.nodes:
            if node_id not in reached:
                yield Problem(("nodes", node_id), "unreachable: no edge from the start leads here")

    def _unstated_ends(self) -> Iterator[Problem]:
        """Find each way in which a refusal could be reported as a success by oversight."""
        causes: dict[str, str] = {}
        for node_id, node in self.nodes.items():
            for outcome in REFUSALS:
                for later in self._reachable([node.next[outcome]] if outcome in node.next else []):
                    causes.setdefault(later, f"the {outcome} edge of {node_id!r}")
        for node_id, cause in causes.items():
            node = self.nodes[node_id]
            lead = f"a run can finish here after {cause}, and would count as succeeded"
            if isinstance(node, EndNode) and node.status is None:
                yield Problem(("nodes", node_id), f"{lead}; state its status")
            for outcome in node.possible_successes:
                if outcome not in node.next:
                    cure = f"lead {outcome!r} to an end node that states its status"
                    yield Problem(("nodes", node_id), f"{lead}; {cure}")

    def _reachable(self, starts: Iterable[str]) -> set[str]:
        reached: set[str] = set()
        frontier = list(starts)
        while frontier:
            if (node_id := frontier.pop()) not in reached:
                reached.add(node_id)
                frontier += self.nodes[node_id].next.values()
        return reached


def _node_type(keys: dict[str, Any]) -> type[Node]:
    if "type" not in keys:
        cause = f"this key is required: {', '.join(NODE_TYPES)}"
    elif (name := str(keys["type"])) in NODE_TYPES:
        return NODE_TYPES[name]
    else:
        cause = unknown("node type", name, NODE_TYPES)
    raise InvalidFields.at("type", cause)
