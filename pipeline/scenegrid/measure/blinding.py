"""Keeping a judge from knowing who wrote a passage, by its words or by its place in the order."""

import re
from collections.abc import Iterable
from functools import cache

from scenegrid.definition import Definition
from scenegrid.definition.fields import key_of
from scenegrid.definition.prompts import Scene

# Straight and single quotation marks open only before a word, which an apostrophe doesn't.
_OPEN_SPEECH = re.compile(
    r"""(?:[“«„]|(?<![^\s(*—])["'‘](?=\w))(?:[^"“”„«»'‘’]|(?<=\w)['’])*$|^—"""
)


class Blinding:
    def __init__(self, definition: Definition, versions: Iterable[str]) -> None:
        self._definition = definition
        models = definition.models.values()
        ids = {*versions, *(model.id for model in models)}
        ids |= {name.rpartition("/")[2] for name in ids}
        ids |= {model.name for model in models if model.name and re.search(r"\d", model.name)}
        masking = definition.benchmark.masking
        self._replacement = masking.replacement
        self._telltales = _telltales(ids, masking.names, masking.makers)
        self.beat_order = cache(self._beat_order)
        self.writer_order = cache(self._writer_order)
        self.positions = cache(self._positions)

    def mask(self, passage: str) -> str:
        def masked(match: re.Match[str]) -> str:
            line = passage[: match.start()].rpartition("\n")[2]
            a_character_speaks = match["introduction"] and _OPEN_SPEECH.search(line)
            return match[0] if a_character_speaks else self._replacement

        return self._telltales.sub(masked, passage)

    def _beat_order(self, round_: int) -> dict[str, int]:
        """Each beat's place in a round: the same for all writers, and in every run."""
        return _shuffled((scene.beat.id for scene in self._definition.scenes), round_)

    def _writer_order(self, scene: Scene, round_: int) -> dict[str, int]:
        return _shuffled((w.id for w in self._definition.writers), scene.beat.id, round_)

    def _positions(self, scene: Scene, round_: int, judge: str) -> dict[str, int]:
        """The place, for one judge, of each writer's passage and each control of a beat."""
        provider = self._definition.models[judge].provider
        writers = [w.id for w in self._definition.writers if w.provider != provider]
        controls = [control.key for control in scene.beat.controls]
        return _shuffled(writers + controls, scene.beat.id, round_, judge)


def _shuffled(names: Iterable[str], *seed: object) -> dict[str, int]:
    order = sorted(names, key=lambda name: key_of(*seed, name))
    return {name: place for place, name in enumerate(order, 1)}


def _any_of(words: Iterable[str]) -> str:
    longest_first = sorted(words, key=lambda word: (-len(word), word))
    return f"(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})"


def _telltales(ids: set[str], names: list[str], makers: list[str]) -> re.Pattern[str]:
    maker, family = _any_of(makers), _any_of(names)
    # An id that is one plain word could be a character's name.
    full_id = _any_of(name for name in ids if not name.isalpha() and not name.isdecimal())
    name = rf"{family}(?:[ -](?:[A-Z][a-z]+|\d[\w.]*\b)){{0,3}}"
    machine = r"(?:an?|the|your) (?:\w+ ){0,2}(?:AI|assistant|language model|chatbot)\b"
    i_am = r"(?:I am|I['’]m|[Mm]y name is|[Tt]his is)"
    phrases = [
        rf"(?i:{full_id}|{family}(?:-[a-z]+){{0,3}}-\d(?:[\w.-]{{0,40}}\w)?)",
        rf"As {name}(?=,)|as {name}(?=, (?:I\b|{machine}))",
        rf"(?:{i_am} )?{name}(?=, {machine})",
        rf"(?P<introduction>(?:I am|I['’]m) {name}(?!['’]s))",
        rf"(?i:made|created|trained|developed|built|written|generated) by {maker}",
        rf"(?:Written|[Gg]enerated) by {name}",
        rf"{maker}(?:['’]s)? (?:{name}|AI|assistant|model|guidelines|polic(?:y|ies)|usage)",
        rf"(?:AI|assistant|model) (?:from|by) {maker}",
    ]
    return re.compile(rf"(?<!\w)(?:{'|'.join(phrases)})(?!\w)")
