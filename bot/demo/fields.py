"""Something to type in or pick from. Both panes draw their platform's inputs as these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sayso.bot.demo.posted import Posted


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    """`textarea`, `select`, `radio`, `checkboxes`, `toggle`, or the type of an HTML input."""
    label: str
    values: Sequence[str] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    """Each one's text, by its value."""
    placeholder: str = ""
    required: bool = False
    max_length: int | None = None
    error: str | None = None

    def read(self, posted: Posted) -> str | list[str]:
        given = posted.all(self.name)
        return given if self.kind == "checkboxes" else next(iter(given), "")
