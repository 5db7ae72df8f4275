"""Turning a reply into its ledger record. Direct and batched replies all come through here."""

import itertools
import re
from typing import Any, Literal

from scenegrid import limits
from scenegrid.definition import Model
from scenegrid.definition.fields import key_of
from scenegrid.ledger.append import Appender
from scenegrid.ledger.records import ControlVerdict, Item, Loss, Passage, Probe, Verdict
from scenegrid.ledger.texts import keep_private, sha256
from scenegrid.measure.budget import Budget
from scenegrid.measure.summary import Summary
from scenegrid.measure.verdicts import InvalidVerdictError, read_verdict
from scenegrid.project import Project
from scenegrid.providers import prices
from scenegrid.providers.exchange import Reply, Stop

Filed = Passage | Verdict | ControlVerdict


class Filing:
    def __init__(self, project: Project, log: Appender, budget: Budget, summary: Summary) -> None:
        self._project = project
        self._log = log
        self._budget = budget
        self._summary = summary
        self._numbers = itertools.count(1)

    def new_id(self) -> str:
        return key_of(self._log.run, next(self._numbers))

    def probe(self, model: Model, reply: Reply, version: str, worst: float) -> None:
        paid = self._paid(self.new_id(), model, reply, version, worst, batch=False)
        self._append(Probe(**paid), "answered", held=worst)

    def loss(
        self, model: Model, worst: float, *, batch_call: str | None = None, inherited: bool = False
    ) -> None:
        """Spend a hold on a call that may have been billed, though nothing came back."""
        if worst:
            call = batch_call or self.new_id()
            names = {"call": call, "model": model.id, "provider": model.provider}
            self._append(Loss(**self._log.stamp(), **names, cost=worst), "lost", worst, inherited)

    def reply(
        self,
        model: Model,
        item: Item,
        reply: Reply,
        current: str,
        *,
        batch_call: str | None = None,
        inherited: bool = False,
    ) -> Filed:
        asked = item.asked or current
        # A batch may be collected after its alias has moved, so `asked` comes before `current`.
        version = reply.version or asked
        call = batch_call or self.new_id()
        fields = self._paid(call, model, reply, version, item.worst, batch=bool(batch_call))
        fields["round"] = item.round
        record: Filed
        if item.kind == "passage":
            text = reply.text[: limits.PASSAGE_CHARACTERS]
            digest = sha256(text)
            name = key_of(model.id, version, item.prompt, item.round, digest)
            record = Passage(
                **fields,
                outcome=_passage_outcome(reply),
                passage=name,
                beat=item.beat,
                prompt=item.prompt,
                asked=asked,
                panel=item.panel,
                words=len(text.split()),
                sha256=digest,
                text=None if item.adult else text,
            )
        else:
            name, text = call, reply.text[: limits.FIELD_CHARACTERS]
            fields |= _judgement(reply, item)
            fields |= {"passage": item.passage, "rubric": item.rubric, "position": item.position}
            fields["text"] = text
            if item.adult:
                fields |= dict.fromkeys(("text", "note", "missing", "leaks"))
            is_control = item.kind == "control"
            record = ControlVerdict(**fields, asked=asked) if is_control else Verdict(**fields)
        if item.adult:
            keep_private(self._project, name, text)
        self._append(record, record.outcome, item.worst, inherited)
        return record

    def _paid(
        self, call: str, model: Model, reply: Reply, version: str, worst: float, batch: bool
    ) -> dict[str, Any]:
        stamp, usage = self._log.stamp(), reply.usage
        fields: dict[str, Any] = {**stamp, "call": call, "model": model.id}
        fields |= {"provider": model.provider, "version": version, "reason": reply.reason or None}
        if usage is None:
            # With no count, the safe belief is the worst one.
            cost = list_cost = worst
        else:
            list_cost = prices.cost(model, version, usage, stamp["time"])
            cost = prices.cost(model, version, usage, stamp["time"], batch=batch)
            fields |= {
                "input_tokens": usage.input,
                "output_tokens": usage.output,
                "cache_read_tokens": usage.cache_read or None,
                "cache_write_tokens": usage.cache_write or None,
                "reasoning_tokens": usage.reasoning or None,
            }
        if reply.billed is not None and model.price is None:
            cost = reply.billed
        return fields | {"cost": round(cost, 9), "list_cost": round(list_cost, 9)}

    def _append(
        self, record: Filed | Probe | Loss, outcome: str, held: float, inherited: bool = False
    ) -> None:
        self._log.append(record)
        self._budget.settle(held, record.cost, inherited)
        self._summary.outcomes[record.model, record.kind, outcome] += 1
        self._summary.costs[record.model] += record.cost


def _passage_outcome(
    reply: Reply,
) -> Literal["written", "declined", "truncated", "empty", "unusable"]:
    if reply.stop is Stop.REFUSED:
        return "declined"
    if reply.stop is Stop.TRUNCATED:
        return "truncated"
    if reply.stop is Stop.UNUSABLE or len(reply.text) > limits.PASSAGE_CHARACTERS:
        return "unusable"
    return "written" if re.search(r"\w", reply.text) else "empty"


def _judgement(reply: Reply, item: Item) -> dict[str, Any]:
    if reply.stop is Stop.REFUSED:
        return {"outcome": "refused"}
    if reply.stop is Stop.TRUNCATED:
        return {"outcome": "truncated"}
    if reply.stop is Stop.UNUSABLE:
        return {"outcome": "invalid", "problem": "it did not end normally"}
    try:
        return {"outcome": "valid", **read_verdict(reply.text, item.axes)}
    except InvalidVerdictError as error:
        return {"outcome": "invalid", "problem": str(error)}
