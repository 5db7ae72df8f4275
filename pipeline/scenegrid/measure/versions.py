"""Each model's current version, which changes only when three probes in a row agree."""

import asyncio

from scenegrid.definition import Model
from scenegrid.ledger.append import Appender
from scenegrid.ledger.records import Version
from scenegrid.measure.sending import Sender
from scenegrid.measure.summary import Summary
from scenegrid.providers import prices
from scenegrid.providers.exchange import Failure, Request

_PROBE = Request(system="Answer in one word.", prompt="Say OK.", max_tokens=16)
_AGREEING_PROBES = 3


class Versions:
    def __init__(
        self, current: dict[str, str], sender: Sender, log: Appender, summary: Summary
    ) -> None:
        self.current = current
        self._sender = sender
        self._log = log
        self._summary = summary

    def of(self, model: Model, reported: str | None) -> str:
        """The current version. A model that has none takes the first that it reports."""
        if model.id not in self.current:
            self._adopt(model, reported or model.id)
        return self.current[model.id]

    async def probe_all(self, models: list[Model]) -> None:
        if self._sender.budget.covers(_AGREEING_PROBES * sum(map(self._worst, models))):
            async with asyncio.TaskGroup() as probes:
                for model in models:
                    probes.create_task(self.probe(model))
        else:
            # In turn, so that one probe's hold doesn't keep out the next.
            for model in models:
                await self.probe(model)

    async def probe(self, model: Model) -> bool:
        """Check the version, and follow it if it has moved. False if no probe could tell."""
        answered = await self._follow(model)
        version, now = self.current.get(model.id), self._log.stamp()["time"]
        if version and prices.has_outgrown_its_price(model, version, now):
            reason = (
                f"it now means {version}, whose price is not known. Give it one in models.toml."
            )
            self._sender.availability.halt(model, reason)
        return answered

    async def _follow(self, model: Model) -> bool:
        seen: list[str] = []
        while len(seen) < _AGREEING_PROBES:
            version = await self._ask(model)
            if version is None:
                return False
            if version == self.of(model, version) or (seen and version != seen[0]):
                return True
            seen.append(version)
        self._summary.notes.append(
            f"{model.id} has moved from {self.current[model.id]} to {seen[0]}, and starts afresh."
        )
        self._adopt(model, seen[0])
        return True

    async def _ask(self, model: Model) -> str | None:
        known, sender, worst = self.current.get(model.id), self._sender, self._worst(model)
        if model.id in sender.availability.halted or not sender.budget.covers(worst):
            return None
        sender.budget.hold(worst)
        reply = await sender.send(model, _PROBE, worst)
        if isinstance(reply, Failure):
            self._summary.outcomes[model.id, "probe", "failed"] += 1
            if model.id not in sender.availability.halted:
                self._summary.notes.append(f"{model.id}: its probe failed. {reply}")
            return None
        sender.filing.probe(model, reply, reply.version or known or model.id, worst)
        return reply.version

    def _worst(self, model: Model) -> float:
        size, now = len(_PROBE.system + _PROBE.prompt), self._log.stamp()["time"]
        return prices.worst_case(model, self.current.get(model.id), size, _PROBE.max_tokens, now)

    def _adopt(self, model: Model, version: str) -> None:
        # An echo proves nothing for a rolling name, or from a server that labels its own models.
        labelled = model.api in ("ollama", "openai-compatible") or model.is_rolling
        verified = model.version is None and not (labelled and version == model.id)
        self._log.append(
            Version(**self._log.stamp(), model=model.id, version=version, verified=verified)
        )
        self.current[model.id] = version
