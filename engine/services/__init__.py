"""The thin layer that loads state, applies the rules and saves the result."""
