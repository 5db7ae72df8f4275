"""One call that is owed, and where it stands in the order."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from scenegrid.definition import Model, Scene
from scenegrid.ledger.records import Item, Role

Kind = Literal["passage", "verdict", "control"]
Subject = tuple[str, str, int, str]
"""What a call is for, whichever try it is and whichever version is asked."""


def role_of(kind: Kind) -> Role:
    return "writer" if kind == "passage" else "judge"


def subject_of(model: str, item: Item) -> Subject:
    return model, item.prompt, item.round, item.passage


class Stage(NamedTuple):
    """Money goes to one stage after another: each track's first round, and then to growth."""

    round: int
    """1 for a repair too, whichever round it concerns."""
    track: int


@dataclass(slots=True, eq=False)
class Call:
    kind: Kind
    model: Model
    scene: Scene
    round: int
    stage: Stage
    shuffle: str
    """Its place in its stage, from a seeded shuffle of the beats and then of their passages."""
    passage: str = ""
    text: str = ""
    tries: int = 0
    cut_at: int = 0
    """The largest cap at which an earlier try was cut off."""
    was_rated: bool = False
    """Whether the passage had verdicts before an edit or a retraction."""

    @property
    def role(self) -> Role:
        return role_of(self.kind)

    @property
    def subject(self) -> Subject:
        return self.model.id, self.scene.prompt_key, self.round, self.passage

    @property
    def is_urgent(self) -> bool:
        """A private passage's text may not outlive the run, unless it has outlived others."""
        return self.kind == "verdict" and self.scene.private and not self.was_rated
