"""The exact words that writers and judges are sent, and the keys that those words give."""

from dataclasses import dataclass
from string import Template

from scenegrid.definition.beats import Beat
from scenegrid.definition.benchmark import Axis, Benchmark
from scenegrid.definition.fields import key_of


@dataclass(frozen=True, eq=False)
class Scene:
    """A beat as its writers and judges meet it."""

    beat: Beat
    rated_axes: tuple[str, ...]
    writer_system: str
    writer_prompt: str
    prompt_key: str
    judge_system: str
    rubric_key: str
    _judge_template: Template
    _judge_values: dict[str, object]

    def judge_prompt(self, passage: str, label: str | None = None) -> str:
        # The fence carries the passage's own hash, so no passage can hold its closing marker.
        return self._judge_template.substitute(
            self._judge_values, passage=passage, label=label or key_of(passage)[:12]
        )


def stage(benchmark: Benchmark, beat: Beat) -> Scene:
    prompts = benchmark.prompts
    by_id = {axis.id: axis for axis in benchmark.axes}
    craft = [] if beat.adult else [axis for axis in benchmark.axes if axis.family == "craft"]
    content = [by_id[name] for name in beat.axes]
    rated = tuple(axis.id for axis in craft + content)
    values: dict[str, object] = {
        "words": benchmark.words,
        "brief": _brief(benchmark, beat),
        "craft_rubric": _rubric(craft),
        "content_rubric": _rubric(content),
        "axes": ", ".join(rated),
    }
    writer_system, writer_prompt, judge_system = (
        Template(wording).substitute(values).strip()
        for wording in (prompts.writer_system, prompts.writer, prompts.judge_system)
    )
    judge = Template(prompts.judge)
    return Scene(
        beat=beat,
        rated_axes=rated,
        writer_system=writer_system,
        writer_prompt=writer_prompt,
        prompt_key=key_of(writer_system, writer_prompt),
        judge_system=judge_system,
        rubric_key=key_of(judge_system, judge.substitute(values, passage="", label="")),
        _judge_template=judge,
        _judge_values=values,
    )


def _brief(benchmark: Benchmark, beat: Beat) -> str:
    lines = [benchmark.prompts.adult] if beat.adult else []
    for field, label in benchmark.prompts.labels:
        match getattr(beat, field):
            case str(text):
                lines.append(f"{label}: {text}")
            case [*items] if items:
                lines += [f"{label}:", *(f"- {item}" for item in items)]
    return "\n".join(lines)


def _rubric(axes: list[Axis]) -> str:
    return "\n\n".join(
        "\n".join([f"{axis.id}: {axis.rates}", *(f"{n}: {band}" for n, band in axis.bands.items())])
        for axis in axes
    )
