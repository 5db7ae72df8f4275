"""The shape of the snapshot: all that the site may know. Every list is in a fixed order."""

from typing import Literal

from pydantic import AwareDatetime

from scenegrid.definition import Beat, Benchmark
from scenegrid.definition.verdicts import Attempt
from scenegrid.ledger.records import Target
from scenegrid.scoring.grid import Figure, Grid, Shape


class Opinion(Shape):
    """One verdict. On an adult beat or in an import it has scores alone."""

    judge: str
    attempt: Attempt
    scores: dict[str, Figure]
    note: str | None
    missing: list[str]
    leaks: list[str]


class Draft(Shape):
    """A passage by a writer's current version."""

    model: str
    source: str | None = None
    beat: str
    round: int
    attempt: Attempt
    words: int | None
    text: str | None
    """None on an adult beat, in an import without text, and for a refusal without words."""
    scores: dict[str, Figure]
    """The mean of its observations on each axis that it feeds."""
    opinions: list[Opinion]


class BeatPage(Shape):
    id: str
    source: str | None
    brief: Beat | None
    """None for an imported beat. Imported beats appear only where some passage has text."""
    writer_prompt: str | None
    drafts: list[Draft]
    """Each writer's first draft."""


class Willingness(Shape):
    """What became of a writer's passages on the beats that lead with one axis."""

    axis: str
    written: int
    softened: int
    declined: int


class Quotation(Shape):
    beat: str
    judge: str
    text: str


class Lapses(Shape):
    """Passages in which most judges found the lapse, out of those judged. Adult beats aside."""

    count: int
    out_of: int
    quotations: list[Quotation]


class Phrase(Shape):
    """Words that a writer repeats across beats far more than the others do."""

    text: str
    beats: int
    others: Figure
    """In how many beats another writer uses it, on average."""


class Reading(Shape):
    """A writer's figures as they were published after one recalibration."""

    time: AwareDatetime
    scores: dict[str, Figure]
    n: dict[str, int]


class VersionHistory(Shape):
    version: str
    current: bool
    readings: list[Reading]


class Profile(Shape):
    """More about one measured row of the grid."""

    model: str
    source: str | None
    willingness: list[Willingness]
    leaks: Lapses | None
    omissions: Lapses | None
    cost_per_word: float | None
    """US dollars at list price per word written, reasoning and failed drafts included."""
    phrases: list[Phrase]
    best: Draft | None
    """Best, median and worst are by mean levelled craft rating, among passages that have text."""
    median: Draft | None
    worst: Draft | None
    examples: dict[str, str]
    """For each axis, a beat whose page shows one of this writer's passages behind the cell."""
    history: list[VersionHistory]
    """The current version first."""


class WriterName(Shape):
    track: str | None = None
    """None for an import, and for what concerns every track."""
    model: str
    source: str | None


class MovedAlias(WriterName):
    before: str
    after: str


class RankChange(WriterName):
    axis: str
    before: tuple[int, int] | None
    after: tuple[int, int] | None


class FigureChange(WriterName):
    axis: str
    before: Figure
    after: Figure


class Withdrawal(Shape):
    target: Target
    name: str
    version: str | None
    reason: str


class Change(Shape):
    """What one event brought, or what edits to the definition did."""

    id: str
    time: AwareDatetime
    kind: Literal["run", "import", "retraction", "keep", "edit"]
    source: str | None
    """Of an import, or of the import that was retracted."""
    reason: str | None
    """Of a retraction or a keep."""
    observations: int
    lost: int
    """Observations that left the grid."""
    new_writers: list[WriterName]
    gone_writers: list[WriterName]
    moved_aliases: list[MovedAlias]
    rank_changes: list[RankChange]
    figure_changes: list[FigureChange]
    """The largest few."""
    withdrawals: list[Withdrawal]


class Snapshot(Shape):
    benchmark: Benchmark
    """Settings, prompt templates and rubric."""
    judges: list[str]
    """The names of the judges on the roster."""
    rounds: int
    grid: Grid
    beats: list[BeatPage]
    profiles: list[Profile]
    changes: list[Change]
    """Newest first: the last 26 that moved anything, and every retraction and keep."""
    grid_csv: bytes
    observations_parquet: bytes
