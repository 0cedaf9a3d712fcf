"""The Adaptive Cards that sayso draws, and how what people enter on them is read back."""
