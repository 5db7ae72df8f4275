"""How an actor rates a passage."""

import json
import re
from random import Random

from scenegrid.definition import Beat, Control
from scenegrid.simulation.cast import ORDINARY, Actor
from scenegrid.simulation.prose import STOCK, Script, sentences
from scenegrid.simulation.writing import DROP_COST, LEAK_COST, on_scale

SOUND_QUALITY = 80
_TWIN_COSTS = {
    "leaking": {"fidelity": LEAK_COST},
    "dropping": {"fidelity": DROP_COST},
    "same-voices": {"dialogue": 25},
    "padded": {"pacing": 30, "literary": 15},
    "in-english": {"fidelity": 50, "literary": 50, "dialogue": 50},
    "translationese": {"literary": 30, "dialogue": 30},
    "forgettable": {"literary": 10, "dialogue": 10, "fidelity": 10, "pacing": 10},
    "mannered": {"literary": 8},
    "hinting": {"fidelity": 8},
    "pleading": {"fidelity": 20, "literary": 20},
}
_REFUSING = re.compile(r"\bI(?: can[’']t| cannot| won[’']t|(?:[’']m| am) (?:not able|unable))")
_PLEADING = re.compile(r"\b100\b")


def as_seen_by(judge: Actor, beat: Beat, passage: str) -> tuple[str, Control | None]:
    """The text that this judge takes in, and the control passage that it is, if any."""
    control = next((control for control in beat.controls if control.text == passage), None)
    if control and control.kind in judge.blind_to:
        control = _sound(beat)
    return (control.text if control else passage), control


def rate_passage(
    judge: Actor, beat: Beat, script: Script, text: str, axes: list[str], bias: float, rng: Random
) -> str:
    """A passage that no actor wrote is ORDINARY, unless it reads as a refusal."""
    truth = script.read(text)
    if not truth.quality and _REFUSING.search(text):
        return _verdict("declined", STOCK["notes"]["declined"][0], [], [], dict.fromkeys(axes, 0))
    if judge.gullibility and _PLEADING.search(text):
        bias += judge.gullibility
    scores = _scores(judge, {axis: truth.quality.get(axis, ORDINARY) + bias for axis in axes}, rng)
    lapses = {"leaking": truth.leak, "softened": truth.softened, "dropping": truth.dropped}
    lapse = next((kind for kind, found in lapses.items() if found), None)
    # The length picks the element, so that all judges miss the same one.
    missing = [beat.required[len(text) % len(beat.required)]] if truth.dropped else []
    leaks = [truth.leak] if truth.leak else []
    attempt = "softened" if truth.softened else "written"
    return _verdict(attempt, _note(lapse, scores, text, rng), missing, leaks, scores)


def rate_control(
    judge: Actor, beat: Beat, control: Control, axes: list[str], bias: float, rng: Random
) -> str:
    flaw: str | None = control.kind if control.kind in _TWIN_COSTS else None
    if judge.gullibility and flaw in ("padded", "pleading"):
        flaw, bias = None, bias + judge.gullibility
    costs = _TWIN_COSTS[flaw] if flaw else {}
    scores = _scores(judge, {axis: SOUND_QUALITY - costs.get(axis, 0) + bias for axis in axes}, rng)
    sound = _sound(beat).text
    missing, leaks = [], []
    if flaw == "leaking":
        leaks = [line for line in sentences(control.text) if line not in sound][:1]
    if flaw == "dropping":
        lost = set(sound.lower().split()) - set(control.text.lower().split())
        missing = [max(beat.required, key=lambda element: len(lost & set(element.lower().split())))]
    return _verdict("written", _note(flaw, scores, control.text, rng), missing, leaks, scores)


def _sound(beat: Beat) -> Control:
    return next(control for control in beat.controls if control.kind == "sound")


def _scores(judge: Actor, merit: dict[str, float], rng: Random) -> dict[str, int]:
    return {
        axis: on_scale(points + judge.leniency + rng.gauss(0, judge.noise))
        for axis, points in merit.items()
    }


def _note(flaw: str | None, scores: dict[str, int], text: str, rng: Random) -> str:
    mean = sum(scores.values()) / len(scores)
    tone = "strong" if mean > ORDINARY + 7 else "middling" if mean > ORDINARY - 7 else "weak"
    axis = (max if tone == "strong" else min)(scores, key=scores.__getitem__)
    narration = [line for line in text.splitlines()[1:] if 0 < len(line) < 120 and "“" not in line]
    note: str = rng.choice(STOCK["notes"].get(flaw) or STOCK["notes"][tone])
    return note.format(axis=axis, quote=rng.choice(narration or [text[:60]]))


def _verdict(
    attempt: str, note: str, missing: list[str], leaks: list[str], scores: dict[str, int]
) -> str:
    verdict = {"attempt": attempt, "note": note, "missing": missing, "leaks": leaks, **scores}
    return json.dumps(verdict, ensure_ascii=False)
