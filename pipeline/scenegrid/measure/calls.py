"""One call that is owed: what to send, where it stands in the order, and the most it can cost."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Literal

from scenegrid import limits
from scenegrid.definition import Definition, Model
from scenegrid.definition.prompts import Scene
from scenegrid.ledger.records import Item
from scenegrid.measure.blinding import Blinding
from scenegrid.measure.verdicts import verdict_schema
from scenegrid.providers import prices
from scenegrid.providers.batches import supports_batches
from scenegrid.providers.exchange import Request

Kind = Literal["passage", "verdict", "control"]
Subject = tuple[str, str, int, str]

# Generous for prose: about six bytes a word is usual.
_BYTES_PER_WORD = 12


def subject(model: str, item: Item) -> Subject:
    """What a call is for, whichever attempt it is and whichever version is asked."""
    return model, item.prompt if item.kind == "passage" else item.rubric, item.round, item.passage


@dataclass(slots=True, eq=False)
class Call:
    model: Model
    scene: Scene
    item: Item
    passage: str
    """The masked text for a judge; empty for a writer."""
    place: tuple[bool, int, int, int]
    aside: float
    """For a draft, the most that its verdicts can cost."""

    def __lt__(self, other: "Call") -> bool:
        return self.place < other.place

    def request(self) -> Request:
        scene, cap = self.scene, _cap(self.model, self.item.truncations)
        if self.item.kind == "passage":
            return Request(scene.writer_system, scene.writer_prompt, cap, None, scene.beat.adult)
        prompt, schema = scene.judge_prompt(self.passage), verdict_schema(scene.rated_axes)
        return Request(scene.judge_system, prompt, cap, schema, scene.beat.adult)


class Calls:
    """Makes calls for one definition, at one day's prices."""

    def __init__(
        self, definition: Definition, versions: dict[str, str], when: datetime, batch: bool
    ) -> None:
        self.definition = definition
        self.versions = versions
        self.when = when
        self.blinding = Blinding(definition, versions.values())
        self._batch = batch

    def in_batches(self, model: Model) -> bool:
        return self._batch and supports_batches(model)

    def draft(
        self, writer: Model, scene: Scene, round_: int, attempts: int = 0, truncations: int = 0
    ) -> Call:
        # An adult passage can't wait for next month's money, so it is allowed the longest length.
        longest = min(limits.PASSAGE_CHARACTERS, 5 * _cap(writer, truncations))
        length = longest if scene.beat.adult else self.definition.benchmark.words * _BYTES_PER_WORD
        panel = self.definition.panel(writer, scene.beat)
        aside = sum(self._worst(judge, prompt_bytes(scene, "verdict") + length) for judge in panel)
        position = self.blinding.writer_order(scene, round_)[writer.id]
        call = self._call("passage", writer, scene, round_, "", "", position, attempts, truncations)
        call.aside = aside
        return call

    def verdict(
        self,
        judge: Model,
        scene: Scene,
        round_: int,
        passage: str,
        masked: str,
        writer: str | None,
        attempts: int = 0,
        truncations: int = 0,
    ) -> Call:
        """With no writer, the passage is a control."""
        kind: Kind = "verdict" if writer else "control"
        place = self.blinding.positions(scene, round_, judge.id)[writer or passage]
        return self._call(kind, judge, scene, round_, passage, masked, place, attempts, truncations)

    def drafts_in(self, model: str, items: dict[str, Item]) -> dict[str, Call]:
        """The drafts among a batch's items that no edit has retired since."""
        writer = self.definition.models[model]
        scenes = {scene.prompt_key: scene for scene in self.definition.scenes}
        return {
            call: self.draft(writer, scene, item.round, item.attempts, item.truncations)
            for call, item in items.items()
            if item.kind == "passage" and "writer" in writer.roles
            if (scene := scenes.get(item.prompt)) and self.definition.panel(writer, scene.beat)
        }

    def again(self, call: Call, truncated: bool) -> Call:
        item = call.item
        tries = item.attempts + 1, item.truncations + truncated
        if item.kind == "passage":
            return self.draft(call.model, call.scene, item.round, *tries)
        where = call.model, call.scene, item.round
        return self._call(item.kind, *where, item.passage, call.passage, item.position, *tries)

    def _call(
        self,
        kind: Kind,
        model: Model,
        scene: Scene,
        round_: int,
        passage: str,
        masked: str,
        position: int,
        attempts: int,
        truncations: int,
    ) -> Call:
        beat = scene.beat
        size = prompt_bytes(scene, kind) + len(masked.encode())
        item = Item(
            kind=kind,
            beat=beat.id,
            prompt=scene.prompt_key,
            rubric=scene.rubric_key,
            round=round_,
            asked=self.versions.get(model.id, ""),
            adult=beat.adult,
            axes=list(scene.rated_axes),
            panel=len(self.definition.panel(model, beat)) if kind == "passage" else 0,
            passage=passage,
            position=position,
            attempts=attempts,
            truncations=truncations,
            worst=self._worst(model, size, truncations),
        )
        urgent = beat.adult and kind == "verdict"
        place = not urgent, round_, self.blinding.beat_order(round_)[beat.id], position
        return Call(model, scene, item, masked, place, aside=0)

    def _worst(self, model: Model, size: int, truncations: int = 0) -> float:
        version, cap = self.versions.get(model.id), _cap(model, truncations)
        return prices.worst_case(model, version, size, cap, self.when, batch=self.in_batches(model))


@cache
def prompt_bytes(scene: Scene, kind: Kind) -> int:
    """The size of a request, less the passage."""
    if kind == "passage":
        return len((scene.writer_system + scene.writer_prompt).encode())
    schema = json.dumps(verdict_schema(scene.rated_axes))
    return len((scene.judge_system + scene.judge_prompt("") + schema).encode())


def _cap(model: Model, truncations: int) -> int:
    return model.max_tokens << truncations
