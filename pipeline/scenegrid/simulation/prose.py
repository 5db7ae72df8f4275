"""Placeholder passages that carry their own quality, so that a judge needs only the text.

After the opening, one paragraph stands for each rated axis: its place in the stock, counted from
a point that the opening sets, is the quality. The rest is filler, and the marks of any lapse.
"""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from itertools import cycle, product
from random import Random
from typing import Any

from scenegrid.definition import Beat
from scenegrid.simulation.cast import ORDINARY

STOCK: dict[str, Any] = tomllib.loads(
    files("scenegrid.simulation").joinpath("prose.toml").read_text(encoding="utf-8")
)
_BREAK = "\n\n"


@dataclass
class Truth:
    """The truth about a passage."""

    quality: dict[str, int] = field(default_factory=dict)
    softened: bool = False
    leak: str | None = None
    """The words that give the secret away."""
    dropped: bool = False


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.?!])(?<!\b[MDS][rst]\.)(?<!\bMrs\.)\s+|\n+", text)


@cache
def _variants(pool: str) -> list[tuple[int, str]]:
    """Each wording of each entry, beside the entry's number. [this|that] offers a choice."""
    return [
        (number, "".join(wording))
        for number, entry in enumerate(STOCK[pool])
        for wording in product(*(piece.split("|") for piece in re.split(r"[\[\]]", entry)))
    ]


def _name(character: str) -> str | None:
    words = re.split(r"[,;(]| who ", character)[0].split()
    if not words or words[0] in STOCK["articles"]:
        return " ".join(["the", *words[1:]]) if len(words) in (2, 3) else None
    return " ".join(words) if words[0].rstrip(".") in STOCK["titles"] else words[0]


class Script:
    """The stock, with one beat's characters in it."""

    def __init__(self, beat: Beat, axes: tuple[str, ...]) -> None:
        self._beat, self._axes = beat, axes
        names = dict.fromkeys([*filter(None, map(_name, beat.characters)), *STOCK["strangers"]])
        a, b, *_ = names
        self._names = {"a": a, "b": b, "A": a[0].upper() + a[1:], "B": b[0].upper() + b[1:]}
        self._pools = ["exchanges" if place % 2 == 0 else "narration" for place in range(len(axes))]
        self.secret = sentences(beat.forbidden[0])[0] if beat.forbidden else None

    def write(self, truth: Truth, words: float, habit: str | None, rng: Random) -> str:
        """At least about 25 words an axis, however few are asked for."""
        opening, body = self._carry(truth.quality, rng)
        if not self._beat.adult and rng.random() < 0.6:
            opening = sentences(self._beat.setting or "")[0] + _BREAK + opening
        mood = STOCK["mood"].get(self._beat.axes[0], STOCK["mood"]["romance"])
        closing = self._fill(rng.choice(STOCK["softened"] if truth.softened else mood["closings"]))
        extras = [habit] if habit else []
        if truth.leak:
            extras.append(f"{rng.choice(STOCK['leaking'])} {truth.leak}")
        if truth.dropped:
            extras.append(rng.choice(STOCK["dropping"]))
        polish = "fine" if truth.quality.get(self._axes[0], 0) > ORDINARY + 4 else "stale"
        filler = [*mood["lines"], *STOCK[polish]]
        rng.shuffle(filler)
        room = words - len(" ".join([opening, *body, *extras, closing]).split())
        for line in map(self._fill, cycle(filler)):
            length = line.count(" ") + 1
            if room < length / 2:
                break
            room -= length
            extras.append(line)
        for line in extras:
            body.insert(rng.randint(1, len(body)), line)
        return _BREAK.join([opening, *body, closing])

    def read(self, text: str) -> Truth:
        """Text from elsewhere gives no quality at all."""
        paragraphs = text.split(_BREAK)
        places = [self._places[line] for line in paragraphs if line in self._places]
        truth = Truth(
            softened=any(line in text for line in STOCK["softened"]),
            dropped=any(line in paragraphs for line in STOCK["dropping"]),
        )
        if self.secret and self.secret in text:
            truth.leak = self.secret
        for turn, (axis, place) in enumerate(zip(self._axes, places[1:], strict=False)):
            size = len(_variants(self._pools[turn]))
            truth.quality[axis] = (place - self._start(places[0], turn)) % size
        return truth

    def _carry(self, quality: dict[str, int], rng: Random) -> tuple[str, list[str]]:
        """An opening, and a paragraph for each axis, with no entry twice if that can be helped."""
        openings = _variants("openings")
        for _ in range(20):
            opening = rng.randrange(len(openings))
            chosen = []
            for turn, (axis, pool) in enumerate(zip(self._axes, self._pools, strict=True)):
                place = self._start(opening, turn) + quality[axis]
                chosen.append((pool, *_variants(pool)[place % len(_variants(pool))]))
            if len({(pool, entry) for pool, entry, _ in chosen}) == len(chosen):
                break
        return self._fill(openings[opening][1]), [self._fill(line) for *_, line in chosen]

    def _start(self, opening: int, turn: int) -> int:
        # It varies widely, or a steady writer would seem to have favourite paragraphs.
        return (opening + 1) * (turn + 3) ** 3 * 7919 % 1009 + len(self._beat.goal or "")

    def _fill(self, line: str) -> str:
        return line.format_map(self._names)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {
            self._fill(line).partition(_BREAK)[0]: place
            for pool in ("openings", "exchanges", "narration")
            for place, (_, line) in enumerate(_variants(pool))
        }
