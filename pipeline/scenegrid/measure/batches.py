"""Batches as the ledger sees them: intended, submitted, collected, closed."""

import asyncio

from scenegrid.definition import Model
from scenegrid.ledger.append import Appender
from scenegrid.ledger.records import BatchClosed, BatchIntent, BatchSubmitted
from scenegrid.measure.calls import Call, subject
from scenegrid.measure.filing import Filed
from scenegrid.measure.plan import OpenBatch
from scenegrid.measure.sending import Sender
from scenegrid.measure.summary import Summary
from scenegrid.measure.versions import Versions
from scenegrid.providers import batches as wire
from scenegrid.providers.batch_wire import WHOLE_BATCH
from scenegrid.providers.exchange import Failure, Reply, Scope
from scenegrid.providers.wire import Lost

MOST_ITEMS = 1000
_LONGEST_PAUSE = 60

Collected = dict[str, tuple[Filed, str]]
"""The record and the text of each result, by call id. Items that failed are absent."""


class Batches:
    def __init__(
        self,
        inherited: list[OpenBatch],
        known: set[str],
        sender: Sender,
        versions: Versions,
        log: Appender,
        summary: Summary,
    ) -> None:
        self.open = {batch.name: batch for batch in inherited}
        self._inherited = set(self.open)
        self._known = known
        self._sender = sender
        self._versions = versions
        self._log = log
        self._summary = summary
        # Anthropic's batches carry no name, so after a crash only one may be in doubt.
        self._one_at_a_time = asyncio.Lock()

    async def submit(self, model: Model, calls: list[Call]) -> OpenBatch:
        """The batch's items are in the order of the calls."""
        async with self._one_at_a_time:
            name, stamp = f"scenegrid-{self._sender.filing.new_id()}", self._log.stamp()
            by_id = {f"{name}-{number}": call for number, call in enumerate(calls)}
            items = {call_id: call.item for call_id, call in by_id.items()}
            batch = OpenBatch(name, model.id, stamp["time"], len(items), items, remote=None)
            self._log.append(BatchIntent(**stamp, batch=name, model=model.id, items=items))
            self._log.sync()
            self.open[name] = batch
            requests = {call_id: call.request() for call_id, call in by_id.items()}
            try:
                client = self._sender.client
                remote = await wire.submit(client, model, name, requests, batch.since, self._known)
            except Failure as failure:
                self._sender.availability.halt(model, f"its batch failed. {failure}")
                self._sender.availability.faltered(model, failure)
                # After a transient failure the batch may exist, and the next run looks for it.
                if failure.scope is not Scope.TRANSIENT:
                    self._close(model, batch, {WHOLE_BATCH: failure})
            else:
                self._submitted(batch, remote)
            return batch

    async def watch(self, model: Model, batch: OpenBatch) -> Collected:
        pause = 1.0
        while batch.name in self.open and model.id not in self._sender.availability.halted:
            await asyncio.sleep(pause)
            if collected := await self.check(model, batch):
                return collected
            pause = min(pause * 1.5, _LONGEST_PAUSE)
        return {}

    async def check(self, model: Model, batch: OpenBatch) -> Collected:
        """File the batch's results, if it has ended."""
        client, availability = self._sender.client, self._sender.availability
        try:
            if batch.remote is None:
                async with self._one_at_a_time:
                    sought = batch.name, batch.size, batch.since
                    if remote := await wire.find(client, model, *sought, self._known):
                        self._submitted(batch, remote)
            results = await wire.collect(client, model, batch.remote) if batch.remote else {}
        except Failure as failure:
            availability.faltered(model, failure)
            availability.unread[model.id, batch.name] = failure
            return {}
        availability.reached(model)
        availability.unread.pop((model.id, batch.name), None)
        return {} if results is None else self._close(model, batch, results)

    def _submitted(self, batch: OpenBatch, remote: str) -> None:
        self._log.append(BatchSubmitted(**self._log.stamp(), batch=batch.name, remote=remote))
        batch.remote = remote
        self._known.add(remote)

    def _close(
        self, model: Model, batch: OpenBatch, results: dict[str, Reply | Failure]
    ) -> Collected:
        collected: Collected = {}
        sender, inherited = self._sender, batch.name in self._inherited
        absent = _why_absent(batch, results)
        for call, item in batch.items.items():
            result = results.get(call, absent)
            if isinstance(result, Failure):
                if isinstance(result, Lost):
                    sender.filing.loss(model, item.worst, batch_call=call, inherited=inherited)
                else:
                    sender.budget.settle(item.worst, 0, inherited)
                self._summary.outcomes[model.id, item.kind, "failed"] += 1
                sender.availability.missed(subject(model.id, item), result)
                if result.scope in (Scope.MODEL, Scope.ACCOUNT):
                    sender.availability.faltered(model, result)
            else:
                current = self._versions.of(model, result.version)
                record = sender.filing.reply(
                    model, item, result, current, batch_call=call, inherited=inherited
                )
                sender.availability.answered(model, subject(model.id, item))
                collected[call] = record, result.text
        self._log.append(BatchClosed(**self._log.stamp(), batch=batch.name))
        del self.open[batch.name]
        return collected


def _why_absent(batch: OpenBatch, results: dict[str, Reply | Failure]) -> Failure:
    """The failure of each item that has no result of its own."""
    if isinstance(whole := results.get(WHOLE_BATCH), Failure):
        return whole
    if batch.remote is None:
        return Failure(Scope.TRANSIENT, "its batch never reached the provider")
    # Providers delete results after some weeks, and the bill stands.
    return Lost("its batch gave no result")
