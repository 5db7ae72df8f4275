"""Options that several commands share."""

import math
from typing import Any

import click


class Amount(click.FloatRange):
    """Zero or more. Click's own range would let "nan" through."""

    name = "number"

    def __init__(self) -> None:
        super().__init__(min=0)

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number = float(super().convert(value, param, ctx))
        if not math.isfinite(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


grow = click.option("--grow", is_flag=True, help="Open the next round once the others are done.")
batch = click.option(
    "--batch", is_flag=True, help="Use batch APIs, at half price, where they exist."
)
port = click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=8000,
    show_default=True,
    help="On this machine.",
)
