"""A question as a workflow writes it. It can only be checked whole once it is rendered."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import JsonValue

from sayso.engine.config import Config
from sayso.engine.errors import InvalidFields, Place, Problem
from sayso.engine.question import QuestionSpec, question_problems
from sayso.engine.templates import Scope, is_template, render, template_problems
from sayso.engine.values import as_text

Keys = Mapping[str, JsonValue]

_LISTS = ("approvers", "channels")
# Left empty, each of these would make a gate weaker than it reads.
_GUARDS = (*_LISTS, "exclude", "quorum", "require_reason")
_TEMPLATED = set(QuestionSpec.model_fields) - {"callback", "kind"}


def unrendered_problems(asked: Keys, config: Config) -> Iterator[Problem]:
    found = list(question_problems(asked, config))
    try:
        QuestionSpec.parse(asked)
    except InvalidFields as error:
        found += error.problems
    yield from (problem for problem in found if not _rendered_later(asked, problem.place))
    for key, value in asked.items():
        yield from template_problems(value, (key,))
        if key in _GUARDS and value is None:
            yield Problem((key,), "has no value; give it one, or remove the key")


def render_question(asked: Keys, scope: Scope) -> QuestionSpec:
    keys = {key: render(value, scope, (key,)) for key, value in asked.items()}
    for key in keys.keys() & _GUARDS:
        if keys[key] in (None, [None]):
            cause = f"the expression gave an empty result: {as_text(asked[key])}"
            raise InvalidFields.at(key, cause)
    for key in keys.keys() & {"title", "body"}:
        keys[key] = as_text(keys[key])
    if isinstance(facts := keys.get("facts"), dict):
        keys["facts"] = {label: as_text(value) for label, value in facts.items()}
    for key in keys.keys() & _LISTS:
        if asked[key] != []:
            keys[key] = _names(keys[key], (key,))
    if keys.get("exclude", []) != []:
        keys["exclude"] = _names(keys["exclude"], ("exclude",))
    steps = keys.get("escalate")
    for index, step in enumerate(steps if isinstance(steps, list) else []):
        if isinstance(step, dict):
            for key in step.keys() & _LISTS:
                if step[key] != []:
                    step[key] = _names(step[key], ("escalate", index, key))
    return QuestionSpec.parse(keys)


def _rendered_later(asked: Keys, place: Place) -> bool:
    if not place or place[0] not in _TEMPLATED:
        return False
    value: Any = asked
    for key in place:
        value = value.get(key) if isinstance(value, Mapping) else value[key]
        if not isinstance(value, Mapping | list):
            break
    return is_template(value)


def _names(rendered: JsonValue, place: Place) -> list[JsonValue]:
    """An expression may give one name or several. Giving none must never mean the default."""
    names: list[JsonValue] = []
    for item in rendered if isinstance(rendered, list) else [rendered]:
        names += item if isinstance(item, list) else [item]
    if not names or not all(names):
        raise InvalidFields.at(place, "the expression gave an empty result")
    return names
