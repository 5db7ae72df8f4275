"""Positions for the inline charts, as percentages, so that a chart fits any width."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def around(cls, figures: Iterable[float | None], step: float) -> Self:
        """The narrowest scale, in whole steps, that holds every known figure."""
        known = [figure for figure in figures if figure is not None] or [0]
        low, high = math.floor(min(known) / step), math.ceil(max(known) / step)
        return cls(low * step, max(high, low + 1) * step)

    def at(self, figure: float) -> str:
        return self.width(self.low, figure)

    def width(self, start: float, end: float) -> str:
        return f"{100 * abs(end - start) / (self.high - self.low):.1f}%"

    def down(self, figure: float) -> str:
        """The position on an upright axis, which SVG measures from the top."""
        return self.width(figure, self.high)
