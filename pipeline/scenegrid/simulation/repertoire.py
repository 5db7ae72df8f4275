"""Recognising, from a prompt alone, which beat it is about and which passage it holds."""

import re

from scenegrid.definition import Beat, Definition
from scenegrid.definition.prompts import Scene
from scenegrid.definition.tracks import MAIN_TRACK
from scenegrid.simulation.prose import Script

_PASSAGE, _LABEL = "\0", "\1"
_UNKNOWN = Beat(
    id="unknown",
    axes=["unknown"],
    setting="Somewhere else.",
    point_of_view="Third person",
    goal="To answer a prompt that is not in the definition.",
    required=["Anything"],
    forbidden=[],
)


class _JudgePrompt:
    """The fixed wording around any passage written for one scene."""

    def __init__(self, scene: Scene) -> None:
        wording = scene.judge_prompt(_PASSAGE, _LABEL)
        pieces = re.split(f"[{_PASSAGE}{_LABEL}]", wording)
        # The brief is matched as plain text, which is far quicker than compiling it.
        self._start, self._brief = pieces[0], max(pieces, key=len)
        rest = re.escape(wording.replace(self._brief, "", 1))
        self._rest = rest.replace(_PASSAGE, "(.*)").replace(_LABEL, r"\S+")

    def passage_in(self, prompt: str) -> str | None:
        if not prompt.startswith(self._start) or self._brief not in prompt:
            return None
        found = re.fullmatch(self._rest, prompt.replace(self._brief, "", 1), re.DOTALL)
        return found[1] if found else None


class Repertoire:
    def __init__(self, definition: Definition) -> None:
        self.words = definition.benchmark.words
        content = [axis.id for axis in definition.benchmark.axes if axis.family == "content"]
        self.stand_in = Scene(
            definition.tracks[MAIN_TRACK],
            _UNKNOWN.model_copy(update={"axes": content[:1]}),
            definition.benchmark.axes,
        )
        """The scene for a prompt that is not recognised."""
        self.scenes = {scene.beat.id: scene for scene in definition.scenes}
        self._briefs = {scene.writer_prompt: scene.beat.id for scene in definition.scenes}
        self._judge_prompts = {scene.beat.id: _JudgePrompt(scene) for scene in definition.scenes}
        self.scripts = {
            scene.prompt_key: Script(scene.beat, scene.rated_axes)
            for scene in [*definition.scenes, self.stand_in]
        }

    def recognise(self, prompt: str) -> tuple[str | None, str | None]:
        """The beat's id, and the passage if the prompt is a judge's."""
        if prompt in self._briefs:
            return self._briefs[prompt], None
        for beat, judge_prompt in self._judge_prompts.items():
            if (passage := judge_prompt.passage_in(prompt)) is not None:
                return beat, passage
        return None, None
