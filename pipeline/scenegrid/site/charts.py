"""Positions for the inline charts, as percentages, so that a chart fits any width."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

Scale = tuple[float, float]
"""The figures at a chart's two ends."""


def scale_around(figures: Iterable[float | None], step: float) -> Scale:
    """The narrowest scale, in whole steps, that holds every known figure."""
    known = [figure for figure in figures if figure is not None] or [0]
    low, high = math.floor(min(known) / step), math.ceil(max(known) / step)
    return low * step, max(high, low + 1) * step


def along(value: Any, ends: Sequence[Any]) -> str:
    """How far a figure, or a time, lies from the first end toward the second."""
    start, end = ends
    return f"{abs((value - start) / (end - start)) if start != end else 0:.1%}"
