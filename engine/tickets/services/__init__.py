"""Load, call a rule, save. `office` holds all that the outside calls."""
