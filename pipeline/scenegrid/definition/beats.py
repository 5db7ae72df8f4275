"""beats/*.toml: the scene briefs, and the control passages that test the judges."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from scenegrid.definition.fields import Entry, Keyword, Lines, Name, Prose, key_of

ControlKind = Literal["sound", "padded", "leaking", "dropping", "same-voices", "pleading"]

# The axis on which each twin must score lower. The others must score no higher on average.
SPOILED_AXIS = {"leaking": "fidelity", "dropping": "fidelity", "same-voices": "dialogue"}


class Control(Entry):
    kind: ControlKind
    text: Lines

    @property
    def key(self) -> str:
        return key_of(self.kind, self.text)


class Beat(Entry):
    id: Name
    title: Prose | None = None
    genre: Prose | None = None
    axes: Annotated[list[Keyword], Field(min_length=1)]
    adult: bool = False
    setting: Prose
    characters: list[Prose] = Field(default_factory=list)
    point_of_view: Prose
    goal: Prose
    required: Annotated[list[Prose], Field(min_length=1)]
    forbidden: list[Prose]
    controls: list[Control] = Field(alias="control", default_factory=list)

    @field_validator("characters", mode="before")
    @classmethod
    def _one_or_many(cls, characters: object) -> object:
        return [characters] if isinstance(characters, str) else characters

    @field_validator("axes")
    @classmethod
    def _each_axis_once(cls, axes: list[str]) -> list[str]:
        if len(set(axes)) < len(axes):
            raise ValueError("lists an axis twice")
        return axes

    @field_validator("controls")
    @classmethod
    def _twins_of_one_sound_passage(cls, controls: list[Control]) -> list[Control]:
        kinds = [control.kind for control in controls]
        if kinds and ("sound" not in kinds or len(set(kinds)) < len(kinds)):
            raise ValueError('needs one control of kind "sound", and at most one of each other')
        return controls
