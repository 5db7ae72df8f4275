"""Sending one request directly, with its money held and its failure noted."""

import asyncio
from dataclasses import dataclass

from scenegrid.definition import Model
from scenegrid.measure.availability import Availability
from scenegrid.measure.budget import Budget
from scenegrid.measure.filing import Filing
from scenegrid.providers.client import Client
from scenegrid.providers.exchange import Failure, Reply, Request


@dataclass
class Sender:
    client: Client
    budget: Budget
    filing: Filing
    availability: Availability

    async def send(self, model: Model, request: Request, held: float) -> Reply | Failure:
        """The caller holds the worst case. Filing a reply settles it; a failure is settled here."""
        holding = True

        def lost() -> bool:
            nonlocal holding
            self.filing.loss(model, held)
            if holding := self.budget.covers(held):
                self.budget.hold(held)
            return holding

        try:
            return await self.client.send(model, request, lost)
        except (Failure, asyncio.CancelledError) as failure:
            self.budget.settle(held if holding else 0, cost=0)
            if not isinstance(failure, Failure):
                raise
            self.availability.faltered(model, failure)
            return failure
