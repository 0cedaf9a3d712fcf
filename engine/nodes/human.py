"""The `human` node: asks a question, and parks the run until its task ends."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ConfigDict, JsonValue, model_validator

from sayso.engine.config import Config
from sayso.engine.errors import InvalidFields, Place, Problem
from sayso.engine.nodes.base import ERROR, Ask, Finish, Node, Visit
from sayso.engine.question import QuestionSpec, question_problems, resolve
from sayso.engine.resources import VoteResource
from sayso.engine.state import Task
from sayso.engine.status import QuestionKind
from sayso.engine.templates import is_template, render, template_problems
from sayso.engine.values import as_text, as_written

_LISTS = ("approvers", "channels")
# Left empty, each of these would make a gate weaker than it reads.
_GUARDS = (*_LISTS, "exclude", "quorum", "require_reason")
_TEMPLATED = set(QuestionSpec.model_fields) - {"callback", "kind"}


class HumanNode(Node):
    """Its other keys are a `QuestionSpec`'s, which can only be checked whole once rendered."""

    model_config = ConfigDict(extra="allow")

    outcomes = ("approved", "rejected", "answered", "expired", ERROR)
    successes = ("approved",)

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, data: Any) -> Any:
        """Numbers are text, and a lone edge is for the success that this kind of question has."""
        data = as_written(data)
        if isinstance(data.get("next"), str):
            data["next"] = {_success(data): data["next"]}
        return data

    @property
    def possible_successes(self) -> tuple[str, ...]:
        return (_success(self.asked),)

    @property
    def asked(self) -> dict[str, JsonValue]:
        return self.model_extra or {}

    def problems(self, config: Config) -> Iterator[Problem]:
        found = list(question_problems(self.asked, config))
        try:
            QuestionSpec.parse(self.asked)
        except InvalidFields as error:
            found += error.problems
        yield from (problem for problem in found if not self._rendered_later(problem.place))
        for key, value in self.asked.items():
            yield from template_problems(value, (key,))
            if key in _GUARDS and value is None:
                yield Problem((key,), "has no value; give it one, or remove the key")
        success = _success(self.asked)
        if success not in self.next:
            for edge in self.next.keys() & {"approved", "answered"}:
                yield Problem(("next", edge), f"this question takes the edge named {success}")

    def enter(self, visit: Visit) -> Ask:
        keys = {key: render(value, visit.scope, (key,)) for key, value in self.asked.items()}
        for key in keys.keys() & _GUARDS:
            if keys[key] in (None, [None]):
                cause = f"the expression gave an empty result: {as_text(self.asked[key])}"
                raise InvalidFields.at(key, cause)
        for key in keys.keys() & {"title", "body"}:
            keys[key] = as_text(keys[key])
        if isinstance(facts := keys.get("facts"), dict):
            keys["facts"] = {label: as_text(value) for label, value in facts.items()}
        for key in keys.keys() & _LISTS:
            if self.asked[key] != []:
                keys[key] = _names(keys[key], (key,))
        if keys.get("exclude", []) != []:
            keys["exclude"] = _names(keys["exclude"], ("exclude",))
        steps = keys.get("escalate")
        for index, step in enumerate(steps if isinstance(steps, list) else []):
            if isinstance(step, dict):
                for key in step.keys() & _LISTS:
                    if step[key] != []:
                        step[key] = _names(step[key], ("escalate", index, key))
        spec = QuestionSpec.parse(keys)
        return Ask(resolve(spec, visit.config, requester=visit.run.requester))

    @staticmethod
    def resume(task: Task) -> Finish:
        vote = task.deciding_vote
        took_part = [
            *(each.person for each in task.votes),
            *(each.giver for each in task.handovers),
        ]
        result: dict[str, JsonValue] = {
            "by": vote.person if vote else None,
            "votes": [VoteResource.of(each).model_dump(mode="json") for each in task.votes],
            "people": [*dict.fromkeys(took_part)],
            "comment": vote.comment if vote else None,
            "answer": task.answer,
        }
        return Finish(task.status.value, result)

    def _rendered_later(self, place: Place) -> bool:
        if not place or place[0] not in _TEMPLATED:
            return False
        value: Any = self.asked
        for key in place:
            value = value.get(key) if isinstance(value, Mapping) else value[key]
            if not isinstance(value, Mapping | list):
                break
        return is_template(value)


def _success(keys: Mapping[str, Any]) -> str:
    confirm = keys.get("kind", QuestionKind.CONFIRM) == QuestionKind.CONFIRM
    return "approved" if confirm else "answered"


def _names(rendered: JsonValue, place: Place) -> list[JsonValue]:
    """An expression may give one name or several. Giving none must never mean the default."""
    names: list[JsonValue] = []
    for item in rendered if isinstance(rendered, list) else [rendered]:
        names += item if isinstance(item, list) else [item]
    if not names or not all(names):
        raise InvalidFields.at(place, "the expression gave an empty result")
    return names
