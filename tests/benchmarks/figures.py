"""What a row reports: a figure, what it was made from, and whether it meets its target."""

from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    detail: str
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "x"

    @property
    def missed(self):
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)

    def __str__(self):
        bounds = {"at least": self.at_least, "at most": self.at_most}
        target = ", ".join(f"{k} {v:g}{self.unit}" for k, v in bounds.items() if v is not None)
        verdict = "MISSED" if self.missed else "met" if target else ""
        value = f"{self.value:.2f}{self.unit}" if self.unit else str(self.value)
        return f"{self.name:<46}{value:>8}  {target:<15}{verdict:<8}{self.detail}"


def rates(name, ours, theirs, *, cycles, **target):
    """From each side's seconds for batches of `cycles`."""
    ours, theirs = (cycles * len(batches) / sum(batches) for batches in (ours, theirs))
    return Figure(name, ours / theirs, f"{ours:.0f} against {theirs:.0f} a second", **target)


def medians(name, ours, theirs, **target):
    """From each side's samples, in seconds."""
    ours, theirs = median(ours), median(theirs)
    return Figure(name, ours / theirs, f"{ours * 1e3:.1f} against {theirs * 1e3:.1f} ms", **target)
