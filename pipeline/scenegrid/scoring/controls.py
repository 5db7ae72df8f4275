"""How each judge did on the control passages, and whether it has changed."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import get_args

from scenegrid.definition.beats import SPOILED_AXIS, ControlKind
from scenegrid.ledger.read import Ledger
from scenegrid.scoring.grid import ControlFlag, ControlResult, ControlRound

_PASS_MARK = 0.75
_FALL_SHARE = 0.2
_DRIFT_POINTS = 3

_VERDICTS = """
    SELECT judge, judge_version, round, beat, spoil, scores
    FROM judgements JOIN controls USING (rubric, passage)
    WHERE kind = 'control' AND outcome = 'valid'
    QUALIFY row_number() OVER (
        PARTITION BY judge, judge_version, round, beat, spoil ORDER BY time, call) = 1
    ORDER BY round, time, call"""

_Control = tuple[str, ControlKind]
"""A beat, and one kind of passage for it."""


@dataclass
class Sitting:
    """One version of a judge, on one round's controls."""

    version: str
    round: int
    scores: dict[_Control, dict[str, float]] = field(default_factory=dict)

    def mean(self, control: _Control) -> float:
        return fmean(self.scores[control].values())

    def passes(self) -> dict[_Control, bool]:
        return {
            (beat, kind): self._passes((beat, kind), (beat, "sound"))
            for beat, kind in self.scores
            if kind != "sound" and (beat, "sound") in self.scores
        }

    def _passes(self, twin: _Control, sound: _Control) -> bool:
        if twin[1] not in SPOILED_AXIS:
            return self.mean(twin) <= self.mean(sound)
        axis = SPOILED_AXIS[twin[1]]
        if axis not in self.scores[twin].keys() & self.scores[sound].keys():
            # A benchmark with axes of its own has only the average to go by.
            return self.mean(twin) < self.mean(sound)
        return self.scores[twin][axis] < self.scores[sound][axis]

    def summary(self) -> ControlRound:
        passes = self.passes().values()
        sound = [self.mean(control) for control in self.scores if control[1] == "sound"]
        mean = fmean(sound) if sound else None
        return ControlRound(round=self.round, pairs=len(passes), passed=sum(passes), mean=mean)

    def by_kind(self) -> list[ControlResult]:
        passes = self.passes()
        return [
            ControlResult(kind=kind, pairs=len(results), passed=sum(results))
            for kind in get_args(ControlKind)
            if (results := [passed for (_, spoil), passed in passes.items() if spoil == kind])
        ]


def sittings_by_judge(ledger: Ledger) -> dict[str, list[Sitting]]:
    """Each judge's sittings, of all its versions, oldest first."""
    found: defaultdict[str, dict[tuple[str, int], Sitting]] = defaultdict(dict)
    for row in ledger.rows(_VERDICTS):
        when = row["judge_version"], row["round"]
        sitting = found[row["judge"]].setdefault(when, Sitting(*when))
        sitting.scores[row["beat"], row["spoil"]] = row["scores"]
    return {judge: list(sittings.values()) for judge, sittings in sorted(found.items())}


def flags(sittings: list[Sitting]) -> list[ControlFlag]:
    """What is amiss in the last sitting. A new version is compared with the one that it follows."""
    if not sittings:
        return []
    *earlier, last = sittings
    first = next(sitting for sitting in sittings if sitting.version == last.version)
    # The first sitting too, or a slow slide would never be flagged.
    references = [*earlier[-1:], first]
    passes = last.passes().values()
    found: dict[ControlFlag, bool] = {
        "failing": sum(passes) < _PASS_MARK * len(passes),
        "fall": any(_fell(reference, last) for reference in references),
        "drift": any(_drifted(reference, last) for reference in references),
    }
    return [flag for flag, raised in found.items() if raised]


def warnings(ledger: Ledger) -> list[str]:
    """A line for each judge on the roster whose newest controls raise a flag."""
    judges = {row["model"] for row in ledger.rows("SELECT model FROM roster WHERE rates")}
    words = {
        "failing": "it fails its controls",
        "fall": "it passes fewer than before",
        "drift": "its scores have drifted",
    }
    lines = []
    for judge, sittings in sittings_by_judge(ledger).items():
        if judge in judges and (raised := flags(sittings)):
            last = sittings[-1].summary()
            findings = "; ".join(words[flag] for flag in raised)
            lines.append(f"{judge} passed {last.passed} of {last.pairs} control pairs: {findings}.")
    return lines


def _fell(before: Sitting, after: Sitting) -> bool:
    then, now = before.passes(), after.passes()
    changes = [then[pair] - now[pair] for pair in then.keys() & now.keys()]
    by_chance = 2 * math.sqrt(sum(map(abs, changes)))
    return sum(changes) > 0 and sum(changes) >= min(by_chance, _FALL_SHARE * len(changes))


def _drifted(before: Sitting, after: Sitting) -> bool:
    shared = sorted(before.scores.keys() & after.scores.keys())
    moves = [after.mean(control) - before.mean(control) for control in shared]
    if len(moves) < 3:
        return False
    by_chance = 2.5 * stdev(moves) / math.sqrt(len(moves))
    return abs(fmean(moves)) >= max(_DRIFT_POINTS, by_chance)
