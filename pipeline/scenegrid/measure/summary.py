"""What a run did."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

Ending = Literal["finished", "budget", "deadline", "interrupted"]


@dataclass
class Summary:
    ending: Ending = "finished"
    round: int = 1
    outcomes: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """By model, kind of call and outcome."""
    costs: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    month_left: float = 0
    needed: float = 0
    """At a stop for the budget, what had to be free for the next call to be sent."""
    open_batches: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why something that was owed could not be had. Any of these makes the run incomplete."""

    @property
    def cost(self) -> float:
        return sum(self.costs.values())
