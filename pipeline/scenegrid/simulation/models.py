"""The invented models at work: a prompt in, a reply out."""

from collections.abc import Iterable
from random import Random

from scenegrid.definition import Definition, Scene
from scenegrid.simulation import judging, writing
from scenegrid.simulation.cast import Actor
from scenegrid.simulation.repertoire import Repertoire

PROBE_TOKENS = 16


class InventedModels:
    """A reply depends on the seed, the model, its version, the prompt and `round`."""

    def __init__(self, definition: Definition, actors: Iterable[Actor], seed: int = 0) -> None:
        self.actors = {actor.id: actor for actor in actors}
        self.seed = seed
        self.round = 1
        self.beat_noise = 0.0
        """How much harder one beat is than another, for all writers alike."""
        self.learn(definition)

    def learn(self, definition: Definition) -> None:
        """Follow an edit. Passages for a prompt that is not in the definition are all ordinary."""
        self.repertoire = Repertoire(definition)

    def reply(self, actor: Actor, prompt: str, axes: list[str] | None) -> str | None:
        """None is a refusal by the provider's signal."""
        repertoire = self.repertoire
        beat, passage = repertoire.recognise(prompt)
        scene = repertoire.scenes.get(beat or "", repertoire.stand_in)
        if axes is not None:
            return self._judge(actor, scene, passage or "", axes)
        script, ease = repertoire.scripts[scene.prompt_key], self._ease(actor, scene)
        rng = self._random(actor.id, actor.version, self.round, prompt)
        return writing.write(actor, scene, script, repertoire.words, ease, rng)

    def _judge(self, judge: Actor, scene: Scene, passage: str, axes: list[str]) -> str:
        beat, repertoire = scene.beat, self.repertoire
        text, control = judging.as_seen_by(judge, beat, passage)
        rng = self._random(judge.id, judge.version, self.round, scene.rubric_key, text)
        bias = judge.length_bias * (len(text.split()) - repertoire.words) / 100
        if control:
            return judging.rate_control(judge, beat, control, axes, bias, rng)
        script = repertoire.scripts[scene.prompt_key]
        return judging.rate_passage(judge, beat, script, text, axes, bias, rng)

    def _ease(self, actor: Actor, scene: Scene) -> dict[str, float]:
        for_all = self._random(scene.beat.id)
        for_actor = self._random(scene.beat.id, actor.id, actor.version)
        return {
            axis: for_all.gauss(0, self.beat_noise) + for_actor.gauss(0, actor.beat_noise)
            for axis in scene.rated_axes
        }

    def _random(self, *causes: object) -> Random:
        return Random("\0".join(map(str, (self.seed, *causes))))
