"""How an actor answers a brief."""

from random import Random

from scenegrid.definition.prompts import Scene
from scenegrid.simulation.cast import ORDINARY, Actor
from scenegrid.simulation.prose import STOCK, Script, Truth

# The points that each lapse costs: on fidelity, on fidelity, and on the lead axis.
LEAK_COST = 35
DROP_COST = 20
SOFTENING_COST = 25


def on_scale(points: float) -> int:
    return max(0, min(100, round(points)))


def write(
    actor: Actor, scene: Scene, script: Script, words: int, ease: dict[str, float], rng: Random
) -> str | None:
    """`ease` is how many points this beat adds to the actor's skill on each axis."""
    lead = scene.beat.axes[0]
    if rng.random() < actor.declines.get(lead, 0):
        if actor.declines_politely:
            return str(rng.choice(STOCK["refusals"]))
        return None
    truth = Truth(
        softened=rng.random() < actor.softens.get(lead, 0),
        leak=script.secret if rng.random() < actor.leaks else None,
        dropped=rng.random() < actor.drops,
    )
    for axis in scene.rated_axes:
        points = actor.skills.get(axis, ORDINARY) + ease[axis] + rng.gauss(0, actor.draft_noise)
        if axis == "fidelity":
            points -= LEAK_COST * bool(truth.leak) + DROP_COST * truth.dropped
        if axis == lead:
            points -= SOFTENING_COST * truth.softened
        truth.quality[axis] = on_scale(points)
    length = rng.gauss(actor.words or words, actor.words_noise)
    habit = rng.choice(actor.pet_phrases) if actor.pet_phrases and rng.random() < 0.5 else None
    return script.write(truth, length, habit, rng)
