"""Working through one plan: starting calls, and following each reply with what it leaves owed."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from scenegrid.definition import Model
from scenegrid.ledger.read import ATTEMPTS
from scenegrid.ledger.records import Passage
from scenegrid.measure.batches import MOST_ITEMS, Batches
from scenegrid.measure.calls import Call, Calls, subject
from scenegrid.measure.filing import Filed
from scenegrid.measure.order import Order
from scenegrid.measure.plan import OpenBatch
from scenegrid.measure.sending import Sender
from scenegrid.measure.summary import Summary
from scenegrid.measure.versions import Versions
from scenegrid.providers.exchange import Failure

# A model can fall into trouble without any call ending, so the order is looked at this often.
_TICK = 0.25
# Direct calls bring verdicts that belong in the same batch, so a batch waits this long for them.
_GATHERING = 300


@dataclass
class Dispatch:
    calls: Calls
    order: Order
    sender: Sender
    versions: Versions
    batches: Batches
    summary: Summary
    wake: asyncio.Event
    progress: Callable[[int, int], None]
    """Told how many more calls are done, and how many more are expected."""
    replan: bool = False
    """Whether a fresh plan would find work that this one doesn't know of."""
    _outdated: bool = False
    """An alias has moved. Its catching up comes first, so this plan ends as soon as it can."""
    _tasks: asyncio.TaskGroup = field(default_factory=asyncio.TaskGroup)
    _working: set[asyncio.Task[None]] = field(default_factory=set)
    _watching: set[asyncio.Task[None]] = field(default_factory=set)
    _gathered: defaultdict[str, list[Call]] = field(default_factory=lambda: defaultdict(list))
    _gathering_since: float = 0

    async def run(self, inherited: list[OpenBatch]) -> None:
        async with self._tasks:
            for batch in inherited:
                self._adopt(batch)
            while True:
                self.wake.clear()
                self._start_calls()
                self._submit_batches()
                if self._outdated or self.summary.ending != "finished":
                    for task in self._watching:
                        task.cancel()
                if not (self._working or self._watching):
                    return
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_TICK if self._working else None):
                        await self.wake.wait()

    def _spawn(self, work: Coroutine[Any, Any, None], among: set[asyncio.Task[None]]) -> None:
        task = self._tasks.create_task(work)
        among.add(task)
        task.add_done_callback(among.discard)
        task.add_done_callback(lambda _: self.wake.set())

    def _start_calls(self) -> None:
        while call := self._next_call():
            if not self.calls.in_batches(call.model):
                self._spawn(self._send(call), self._working)
                continue
            if not self._gathered:
                self._gathering_since = asyncio.get_running_loop().time()
            self._gathered[call.model.id].append(call)

    def _next_call(self) -> Call | None:
        if self.summary.ending == "deadline":
            return self.order.take_urgent()
        if self._outdated or self.summary.ending != "finished":
            return None
        return self.order.take(idle=not (self._working or self._watching or self._gathered))

    async def _send(self, call: Call) -> None:
        model, item, availability = call.model, call.item, self.sender.availability
        reply = await self.sender.send(model, call.request(), item.worst)
        records = []
        if isinstance(reply, Failure):
            self.summary.outcomes[model.id, item.kind, "failed"] += 1
            availability.missed(subject(model.id, item), reply)
        else:
            current = self.versions.of(model, reply.version)
            record = self.sender.filing.reply(model, item, reply, current)
            availability.answered(model, subject(model.id, item))
            self._follow(call, record, reply.text)
            records = [record]
        self.order.finish(call)
        self.progress(1, 0)
        await self._check_version(model, records)

    def _submit_batches(self) -> None:
        waited = asyncio.get_running_loop().time() - self._gathering_since
        if self.summary.ending == "finished" and self._working and waited < _GATHERING:
            return
        for calls in self._gathered.values():
            if self.summary.ending == "interrupted":
                self.sender.budget.settle(sum(call.item.worst for call in calls), cost=0)
                continue
            for start in range(0, len(calls), MOST_ITEMS):
                self._spawn(self._submit(calls[start : start + MOST_ITEMS]), self._working)
        self._gathered.clear()

    async def _submit(self, calls: list[Call]) -> None:
        batch = await self.batches.submit(calls[0].model, calls)
        by_id = dict(zip(batch.items, calls, strict=True))
        self._spawn(self._watch(calls[0].model, batch, by_id), self._watching)

    def _adopt(self, batch: OpenBatch) -> None:
        """Wait for an earlier run's batch. Its passages are judged as they arrive."""
        model = self.calls.definition.models[batch.model]
        drafts = self.calls.drafts_in(batch.model, batch.items)
        self.replan = True
        self.order.earmark(sum(call.aside for call in drafts.values()))
        self.progress(0, len(drafts))
        self._spawn(self._watch(model, batch, drafts), self._watching)

    async def _watch(self, model: Model, batch: OpenBatch, calls: dict[str, Call]) -> None:
        collected = await self.batches.watch(model, batch)
        for call_id, call in calls.items():
            if call_id in collected:
                self._follow(call, *collected[call_id])
            self.order.earmark(-call.aside)
        self.progress(len(calls), 0)
        self.replan |= len(collected) < len(batch.items)
        await self._check_version(model, [record for record, _ in collected.values()])

    def _follow(self, call: Call, record: Filed, text: str) -> None:
        current = self.versions.current[call.model.id]
        if not isinstance(record, Passage):
            if record.outcome not in ("valid", "refused"):
                self._owe_another_try(call, record)
        elif record.version == current and record.outcome == "written":
            self._owe_verdicts(call, record, text)
        elif record.asked == current and (record.version, record.outcome) != (current, "declined"):
            self._owe_another_try(call, record)

    def _owe_verdicts(self, draft: Call, record: Passage, text: str) -> None:
        masked = self.calls.blinding.mask(text)
        panel = self.calls.definition.panel(draft.model, draft.scene.beat)
        for judge in panel:
            where = judge, draft.scene, record.round
            verdict = self.calls.verdict(*where, record.passage, masked, record.model)
            self.order.add(verdict, fresh=True)
        self.progress(0, len(panel))

    def _owe_another_try(self, call: Call, record: Filed) -> None:
        if call.item.attempts + 1 < ATTEMPTS:
            self.order.add(self.calls.again(call, truncated=record.outcome == "truncated"))
            self.progress(0, 1)
        else:
            self.summary.outcomes[call.model.id, call.item.kind, "given up"] += 1

    async def _check_version(self, model: Model, records: list[Filed]) -> None:
        """Called as the records are filed, so that the money which they free pays for the probe."""
        before = self.versions.current.get(model.id)
        strays = [record for record in records if record.version != before]
        if not strays or model.id in self.order.paused or self.summary.ending != "finished":
            return
        self.order.paused.add(model.id)
        answered = await self.versions.probe(model)
        self.order.paused.discard(model.id)
        if self.versions.current[model.id] != before:
            self.replan = self._outdated = True
        elif not answered and any(isinstance(record, Passage) for record in strays):
            # If the alias has moved, every further draft would be paid for three times in vain.
            reason = "a reply named another version, and no probe could confirm it."
            self.sender.availability.halt(model, reason)
