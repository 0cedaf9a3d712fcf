"""Reads these pages' forms, and hands one back. Their controls are named as the engine's keys."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from sayso.bot.web.entry import Entry
from sayso.bot.web.forms import Form, is_key
from sayso.bot.web.visit import VIA
from sayso.engine.errors import Conflict, Forbidden, Invalid, SaysoError

REFUSALS = (Conflict, Forbidden, Invalid)
_SENT_BEFORE = "This form was sent before, with other values. Send it again to add this too."


@dataclass(frozen=True)
class Sent:
    """The one of a page's forms that has come back, if any has."""

    name: str = ""
    entry: Entry = field(default_factory=Entry)

    @classmethod
    def refused(cls, name: str, form: Form, error: SaysoError) -> Self:
        if error.code == "idempotency_key_reused":
            error = Conflict(_SENT_BEFORE)
        entry = Entry.refused(form, error)
        if unplaced := [text for control, text in entry.problems.items() if control not in form]:
            entry = replace(entry, alert=" ".join(["Nothing was changed.", *unplaced]))
        return cls(name, entry)

    @classmethod
    def of_a_button(cls, error: SaysoError) -> Self:
        """A refusal that has no control to stand beside."""
        return cls.refused("", Form(), error)

    def of(self, name: str) -> Entry:
        return replace(self.entry if name == self.name else Entry(), scope=name)


def key_of(form: Form, name: str) -> str:
    """A page's forms share one key, so the form's name is part of it."""
    if not is_key(key := form.get("key", "")):
        raise Invalid("The form was incomplete, so nothing was changed. Send it again.")
    return f"{VIA}:{name}:{key}"


def names_in(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def changes(form: Form, *names: str) -> dict[str, object]:
    """Only what differs from what the form first showed, so that a stale one undoes nothing."""
    return {n: form[n] for n in names if n in form and form[n] != form.get(f"was.{n}")}


def amended(form: Form, name: str, present: Iterable[str]) -> list[str]:
    """The list as it is now, with what the person added to it and without what they removed."""
    shown, typed = names_in(form.get(f"was.{name}", "")), names_in(form.get(name, ""))
    kept = (each for each in present if each in typed or each not in shown)
    return list(dict.fromkeys([*kept, *(each for each in typed if each not in shown)]))
