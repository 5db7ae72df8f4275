"""The ledger's format: one of these records to a line. Fields that are None are left out."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

FORMAT = 1

Count = Annotated[int, Field(ge=0, le=2**31 - 1)]
Dollars = Annotated[float, Field(ge=0, le=10**8)]
Scores = dict[str, Annotated[float, Field(ge=0, le=100)]]
Attempt = Literal["written", "softened", "declined"]
Target = Literal["run", "import", "judge", "version"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class _Record(_Part):
    format: Literal[1] = 1
    kind: str
    run: str
    """The run, import or retraction that wrote it, which also names its files."""
    time: AwareDatetime


class _Call(_Record):
    """Something that was paid for."""

    call: str
    """Unique to the call, so that a record stored twice counts once."""
    model: str
    provider: str
    cost: Dollars


class _Reply(_Call):
    version: str
    reason: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    list_cost: Dollars
    """What it would have cost outside a batch."""
    text: str | None = None
    """The reply as it came, less reasoning. Absent for adult beats."""


class Probe(_Reply):
    kind: Literal["probe"] = "probe"


class Loss(_Call):
    """A call that may have been billed though no reply arrived, at its worst case."""

    kind: Literal["loss"] = "loss"


class Version(_Record):
    """From now on, this is the model's current version."""

    kind: Literal["version"] = "version"
    model: str
    version: str
    verified: bool


class Passage(_Reply):
    kind: Literal["passage"] = "passage"
    outcome: Literal["written", "declined", "truncated", "empty", "unusable"]
    passage: str
    beat: str
    prompt: str
    """The key of the writer's prompt."""
    round: Count
    asked: str
    """The version that was current when it was asked for."""
    panel: Count
    """How many judges were eligible."""
    words: Count
    sha256: str


class _Judgement(_Reply):
    outcome: Literal["valid", "refused", "truncated", "invalid"]
    passage: str
    rubric: str
    """The key of the judge's prompt."""
    round: Count
    position: Count
    """Its place, from 1, in this judge's shuffled order for the beat."""
    problem: str | None = None
    attempt: Attempt | None = None
    note: str | None = None
    missing: list[str] | None = None
    leaks: list[str] | None = None
    scores: Scores | None = None

    @model_validator(mode="after")
    def _valid_means_scored(self) -> Self:
        if self.outcome == "valid" and not (self.attempt and self.scores):
            raise ValueError("a valid verdict needs `attempt` and `scores`")
        return self


class Verdict(_Judgement):
    kind: Literal["verdict"] = "verdict"


class ControlVerdict(_Judgement):
    """A verdict on a control passage, whose key is in `passage`."""

    kind: Literal["control"] = "control"
    asked: str


class Item(_Part):
    """One call, with all that is needed to file its reply after any later edit."""

    kind: Literal["passage", "verdict", "control"]
    beat: str
    prompt: str
    rubric: str
    round: Count
    asked: str
    adult: bool
    axes: list[str]
    panel: Count
    passage: str
    position: Count
    attempts: Count
    truncations: Count
    worst: Dollars


class BatchIntent(_Record):
    kind: Literal["batch-intent"] = "batch-intent"
    batch: str
    model: str
    items: dict[str, Item]
    """By call id."""


class BatchSubmitted(_Record):
    kind: Literal["batch-submitted"] = "batch-submitted"
    batch: str
    remote: str


class BatchClosed(_Record):
    """Every result is filed. Items without one are owed again."""

    kind: Literal["batch-closed"] = "batch-closed"
    batch: str


class RunEnded(_Record):
    kind: Literal["run"] = "run"
    outcome: Literal["finished", "budget", "deadline", "interrupted"]
    problems: list[str]


class Rating(_Record):
    """One judge's imported scores for one passage. It counts once its Import record exists."""

    kind: Literal["rating"] = "rating"
    source: str
    model: str
    provider: str
    version: str
    judge: str
    judge_provider: str
    beat: str
    draft: str
    scores: Scores
    date: AwareDatetime | None = None
    words: Count | None = None
    text: str | None = None


class Import(_Record):
    """Written last, so that an import is all or nothing."""

    kind: Literal["import"] = "import"
    source: str
    sha256: str


class Retraction(_Record):
    """Withdraws matching records that were written before it. What they cost still counts."""

    kind: Literal["retraction"] = "retraction"
    target: Target
    name: str
    """The id of the run or import, or of the model."""
    version: str | None = None
    reason: str


Record = (
    Probe
    | Loss
    | Version
    | Passage
    | Verdict
    | ControlVerdict
    | BatchIntent
    | BatchSubmitted
    | BatchClosed
    | RunEnded
    | Rating
    | Import
    | Retraction
)

KINDS: dict[str, type[Record]] = {
    shape.model_fields["kind"].default: shape for shape in get_args(Record)
}
