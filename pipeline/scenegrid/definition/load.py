"""Reading data/ into one checked definition."""

import difflib
import json
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from scenegrid import limits
from scenegrid.definition.beats import Beat
from scenegrid.definition.benchmark import Benchmark
from scenegrid.definition.fields import Entry
from scenegrid.definition.prompts import Scene, stage
from scenegrid.definition.roster import Model, Roster
from scenegrid.errors import UserError
from scenegrid.project import Project

_File = TypeVar("_File", bound=Entry)


class _BeatsFile(Entry):
    beats: list[Beat] = Field(alias="beat", default_factory=list)


@dataclass(frozen=True)
class Definition:
    benchmark: Benchmark
    models: dict[str, Model]
    scenes: list[Scene]
    """The beats in use, by id. Adult beats are absent when the project turns them off."""

    @cached_property
    def writers(self) -> list[Model]:
        return [model for model in self.models.values() if "writer" in model.roles]

    @cached_property
    def judges(self) -> list[Model]:
        return [model for model in self.models.values() if "judge" in model.roles]

    def panel(self, writer: Model, beat: Beat) -> list[Model]:
        """The judges who may rate this writer on this beat."""
        if beat.adult and not writer.adult:
            return []
        return [
            judge
            for judge in self.judges
            if judge.provider != writer.provider and (judge.adult or not beat.adult)
        ]


def load_definition(project: Project) -> Definition:
    """Raises UserError, naming file, entry and field, at the first mistake."""
    settings, roster = project.data / "benchmark.toml", project.data / "models.toml"
    if not settings.is_file():
        raise UserError(f"{settings} does not exist. Use -C DIR, or `scenegrid init DIR` to start.")
    benchmark = _read(settings, Benchmark)
    _require_unique("axis", ((settings, axis.id) for axis in benchmark.axes))
    models = _read(roster, Roster).models
    _require_unique("model", ((roster, model.id) for model in models))
    for path in sorted((project.data / "beats").glob("*.toml.txt")):
        raise UserError(f"{path} would not be read. Rename it to {path.stem}.")
    beats = [
        (path, beat)
        for path in sorted((project.data / "beats").glob("[!.]*.[tT][oO][mM][lL]"))
        for beat in _read(path, _BeatsFile).beats
    ]
    _require_unique("beat", ((path, beat.id) for path, beat in beats))
    scenes: dict[str, Scene] = {}
    for path, beat in beats:
        if mistake := _mistake_in(beat, benchmark):
            raise UserError(f'{path}: beat "{beat.id}": {mistake}.')
        scene = stage(benchmark, beat)
        if (twin := scenes.setdefault(scene.prompt_key, scene)) is not scene:
            raise UserError(f'{path}: beat "{beat.id}": has the same brief as "{twin.beat.id}".')
    in_use = [scene for scene in scenes.values() if benchmark.adult or not scene.beat.adult]
    return Definition(
        benchmark, {model.id: model for model in models}, sorted(in_use, key=lambda s: s.beat.id)
    )


def _read(path: Path, shape: type[_File]) -> _File:
    if path.stat().st_size > limits.DEFINITION_FILE_BYTES:
        raise UserError(f"{path} is over {limits.DEFINITION_FILE_BYTES:,} bytes. Split it.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    try:
        tables = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not valid TOML: {error}.{_lookalike(text, error)}") from None
    try:
        return shape.model_validate(tables)
    except ValidationError as error:
        raise UserError(f"{path}: {_explain(error.errors(), tables)}.") from None


def _lookalike(text: str, error: Exception) -> str:
    """Names the curly quote, no-break space or capital at which the parser stopped, if any."""
    if place := re.search(r"at line (\d+), column (\d+)\)$", str(error)):
        line, column = map(int, place.groups())
        rest = text.split("\n")[line - 1][column - 1 :]
        if not rest[:1].isascii():
            return f" Replace the {unicodedata.name(rest[0], 'character').lower()} there."
        if re.match(r"(?i)(true|false|yes|no)\b", rest):
            return " Write true or false, in small letters."
    return ""


def _explain(errors: list[ErrorDetails], tables: Any) -> str:
    # A misspelt key is also a missing one, and the misspelling is the cause.
    error = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    place: list[str] = []
    for step in error["loc"]:
        if isinstance(step, int):
            tables = tables[step] if isinstance(tables, list) else None
            name = tables.get("id") if isinstance(tables, dict) else None
            place[-1] += f' "{_shown(name)}"' if isinstance(name, str) else f" {step + 1}"
        else:
            tables = tables.get(step) if isinstance(tables, dict) else None
            place.append(_shown(step))
    problem = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        problem = "is required"
    elif error["type"] in ("int_type", "float_type", "bool_type") and isinstance(tables, str):
        problem += ", without quotes"
    elif error["type"] == "string_type":
        problem = "must be text, in quotes"
    elif error["type"] == "string_too_short":
        problem = "is empty"
    elif error["type"] == "extra_forbidden":
        fields = (field for entry in Entry.__subclasses__() for field in entry.model_fields.items())
        # A key that is spelt right belongs in another table, and needs no spelling hint.
        known = {field.alias or name for name, field in fields}
        meant = [] if place[-1] in known else difflib.get_close_matches(place[-1].lower(), known, 1)
        problem = "is not a known field" + "".join(f"; write {name}" for name in meant)
    return ": ".join([*place, problem])


def _shown(name: str) -> str:
    return name[:80] if name.isprintable() else json.dumps(name[:80])[1:-1]


def _require_unique(noun: str, entries: Iterable[tuple[Path, str]]) -> None:
    seen: dict[str, Path] = {}
    for path, name in entries:
        if name in seen:
            raise UserError(f'{path}: {noun} "{name}": id: is already used in {seen[name].name}.')
        seen[name] = path


def _mistake_in(beat: Beat, benchmark: Benchmark) -> str | None:
    content = {axis.id: axis for axis in benchmark.axes if axis.family == "content"}
    for name in beat.axes:
        if name not in content:
            return f'axes: "{name}" is not a content axis; choose from {", ".join(content)}'
        if content[name].adult and not beat.adult:
            return f"adult: must be true on a beat rated for {name}, to keep its passages private"
    if beat.adult and beat.controls:
        return "control: an adult beat can't have control passages"
    return None
