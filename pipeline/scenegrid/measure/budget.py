"""The money. A call's worst case is held before it is sent, and its real cost settles the hold."""

import math
from datetime import datetime

from scenegrid.definition import Definition
from scenegrid.ledger.read import Ledger
from scenegrid.measure.plan import OpenBatch, awaited


def left_this_month(
    ledger: Ledger, definition: Definition, batches: list[OpenBatch], now: datetime
) -> float:
    month = now.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    counted = {*awaited(definition, batches), *(batch for batch in batches if batch.since >= month)}
    held = math.fsum(item.worst for batch in counted for item in batch.items.values())
    return definition.benchmark.monthly_budget - ledger.spent_since(month) - held


class Budget:
    def __init__(self, month: float, run: float | None) -> None:
        self.month_left = month
        self._run_left = math.inf if run is None else run

    def covers(self, amount: float) -> bool:
        return amount <= 0 or amount <= min(self.month_left, self._run_left)

    def hold(self, amount: float) -> None:
        self.settle(held=0, cost=amount)

    def settle(self, held: float, cost: float, inherited: bool = False) -> None:
        """A batch inherited from an earlier run counts against the month, but not this run."""
        self.month_left += held - cost
        if not inherited:
            self._run_left += held - cost
