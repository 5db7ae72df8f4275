"""One run: collect what earlier runs left in batches, probe, then make the calls that are owed."""

import asyncio
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from scenegrid.definition import Definition
from scenegrid.ledger.append import Appender, exclusive, new_run_id, utc_now
from scenegrid.ledger.read import Ledger
from scenegrid.ledger.records import RunEnded
from scenegrid.measure import plan
from scenegrid.measure.availability import Availability
from scenegrid.measure.batches import Batches
from scenegrid.measure.budget import Budget, left_this_month
from scenegrid.measure.calls import Call, Calls
from scenegrid.measure.dispatch import Dispatch
from scenegrid.measure.filing import Filing
from scenegrid.measure.order import Order
from scenegrid.measure.sending import Sender
from scenegrid.measure.summary import Ending, Summary
from scenegrid.measure.versions import Versions
from scenegrid.project import Project
from scenegrid.providers.client import Client, Transport

# Seconds that calls in flight get to finish. A cancelled CI job is killed within ten.
_GRACE_AFTER_A_SIGNAL = 4
_MOST_GRACE_AFTER_THE_DEADLINE = 180


@dataclass(frozen=True)
class Options:
    grow: bool = False
    budget: float | None = None
    batch: bool = False
    deadline: float | None = None
    """Minutes."""


@dataclass(frozen=True)
class Surroundings:
    """Everything outside the project that a run touches."""

    environ: Mapping[str, str] = field(default_factory=lambda: os.environ)
    transport: Transport | None = None
    now: Callable[[], datetime] = utc_now
    run_id: str | None = None
    interrupt: asyncio.Event = field(default_factory=asyncio.Event)
    progress: Callable[[int, int], None] = lambda done, expected: None


async def measure(
    project: Project, definition: Definition, options: Options, surroundings: Surroundings
) -> Summary:
    plan.require_a_panel(project, definition)
    run_id = surroundings.run_id or new_run_id("run", surroundings.now())
    with exclusive(project), Appender(project.ledger, run_id, surroundings.now) as log:
        async with Client(surroundings.environ, surroundings.transport) as client:
            return await _Run(project, definition, options, surroundings, client, log).to_the_end()


class _Run:
    def __init__(
        self,
        project: Project,
        definition: Definition,
        options: Options,
        surroundings: Surroundings,
        client: Client,
        log: Appender,
    ) -> None:
        self._began = asyncio.get_running_loop().time()
        self._project = project
        self._definition = definition
        self._options = options
        self._surroundings = surroundings
        self._log = log
        self._wake = asyncio.Event()
        ledger = Ledger(project, definition)
        self._ledger: Ledger | None = ledger
        inherited = plan.open_batches(ledger)
        self._summary = summary = Summary(round=plan.rounds_begun(ledger, inherited))
        month = left_this_month(ledger, definition, inherited, surroundings.now())
        self._budget = budget = Budget(month, options.budget)
        self._availability = Availability(definition, client)
        filing = Filing(project, log, budget, summary)
        self._sender = sender = Sender(client, budget, filing, self._availability)
        self._versions = Versions(plan.current_versions(ledger), sender, log, summary)
        submitted = ledger.rows("SELECT remote FROM records WHERE kind = 'batch-submitted'")
        known = {row["remote"] for row in submitted}
        awaited = plan.awaited(definition, inherited)
        self._batches = Batches(awaited, known, sender, self._versions, log, summary)
        self._has_a_key = len(self._availability.halted) < len(definition.models)
        plan.require_prices(project, self._calls())

    async def to_the_end(self) -> Summary:
        summary = self._summary
        try:
            async with asyncio.timeout(None) as limit:
                stoppers = [
                    asyncio.create_task(self._stop_on_interrupt(limit)),
                    asyncio.create_task(self._stop_at_the_deadline(limit)),
                ]
                try:
                    await self._work()
                finally:
                    for stopper in stoppers:
                        stopper.cancel()
        except TimeoutError:
            summary.notes.append("Calls still in flight were abandoned, and stay owed.")
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        summary.problems = self._availability.problems()
        summary.month_left = self._budget.month_left
        summary.open_batches = len(self._batches.open)
        if self._has_a_key:
            stamp = self._log.stamp()
            self._log.append(RunEnded(**stamp, outcome=summary.ending, problems=summary.problems))
        return summary

    async def _stop_on_interrupt(self, limit: asyncio.Timeout) -> None:
        await self._surroundings.interrupt.wait()
        self._stop("interrupted", limit, _GRACE_AFTER_A_SIGNAL)

    async def _stop_at_the_deadline(self, limit: asyncio.Timeout) -> None:
        if self._options.deadline is None:
            return
        seconds = self._options.deadline * 60
        await asyncio.sleep(self._began + seconds - asyncio.get_running_loop().time())
        grace = min(max(seconds / 10, _GRACE_AFTER_A_SIGNAL), _MOST_GRACE_AFTER_THE_DEADLINE)
        self._stop("deadline", limit, grace)

    def _stop(self, ending: Ending, limit: asyncio.Timeout, grace: float) -> None:
        if self._summary.ending != "interrupted" and not limit.expired():
            self._summary.ending = ending
            end = asyncio.get_running_loop().time() + grace
            limit.reschedule(min(end, limit.when() or end))
            self._wake.set()

    async def _work(self) -> None:
        # Before the probes: collecting frees money, and works once a model or the credit is gone.
        for batch in self._collectable():
            await self._batches.check(self._definition.models[batch.model], batch)
            self._ledger = None
        await self._versions.probe_all(list(self._definition.models.values()))
        await self._finish_the_rounds()
        if self._options.grow and self._may_grow():
            self._summary.round += 1
            await self._finish_the_rounds()

    async def _finish_the_rounds(self) -> None:
        while self._summary.ending == "finished":
            calls = self._calls()
            owed = self._owed(calls)
            self._surroundings.progress(0, len(owed))
            sender = self._sender
            order = Order(owed, calls, self._budget, self._availability, sender.client.troubled)
            del owed
            parts = sender, self._versions, self._batches, self._summary, self._wake
            dispatch = Dispatch(calls, order, *parts, self._surroundings.progress)
            await dispatch.run(self._collectable() if self._options.batch else [])
            if not dispatch.replan:
                if order.unaffordable and self._summary.ending == "finished":
                    self._summary.ending, self._summary.needed = "budget", order.unaffordable
                return

    def _calls(self) -> Calls:
        now, versions = self._surroundings.now(), self._versions.current
        return Calls(self._definition, versions, now, self._options.batch)

    def _owed(self, calls: Calls) -> list[Call]:
        # The ledger read at the start serves the first plan; it is not held while calls are made.
        ledger, self._ledger = self._ledger or Ledger(self._project, self._definition), None
        batches, rounds = list(self._batches.open.values()), [self._summary.round]
        availability = self._availability
        owed = plan.owed_calls(self._project, ledger, calls, batches, rounds, availability.halted)
        return availability.worth_trying(owed)

    def _collectable(self) -> list[plan.OpenBatch]:
        halted = self._availability.halted
        return [batch for batch in self._batches.open.values() if batch.model not in halted]

    def _may_grow(self) -> bool:
        availability, most = self._availability, self._definition.benchmark.most_rounds
        if self._summary.round >= most:
            self._summary.notes.append(f"No round was opened, since most_rounds is {most}.")
            return False
        out = {*availability.halted, *availability.unjudged_writers()}
        return (
            self._summary.ending == "finished"
            and not self._collectable()
            and not availability.holds_back_the_next_round()
            and any(writer.id not in out for writer in self._definition.writers)
        )
