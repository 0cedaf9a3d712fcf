"""`dataclasses.replace` for the rules, which copy a run's values some ten times in each change."""

from typing import TYPE_CHECKING, Any

__all__ = ["replace"]

if TYPE_CHECKING:
    from dataclasses import replace  # the type checker knows this one's keywords
else:

    def replace(value: Any, /, **changes: Any) -> Any:
        """Several times quicker, by skipping `__init__`, so only for dataclasses of bare fields."""
        changed = object.__new__(type(value))
        vars(changed).update(vars(value), **changes)
        return changed
