"""The grid as readers meet it: one table for each source, never mixed."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from scenegrid.definition import Axis
from scenegrid.definition.benchmark import Family
from scenegrid.scoring.grid import Audit, Cell, Writer, WriterLength
from scenegrid.scoring.snapshot import Profile, Snapshot
from scenegrid.site.addresses import model_page, slug
from scenegrid.site.charts import Scale

_BOOK_WORDS = 80_000


@dataclass(frozen=True)
class Row:
    writer: Writer
    cells: dict[str, Cell]
    profile: Profile | None
    length: WriterLength | None

    @cached_property
    def slug(self) -> str:
        return slug(self.writer.model, self.writer.source)

    @cached_property
    def page(self) -> str | None:
        """None for a model that has never been measured."""
        return model_page(self.writer.model, self.writer.source) if self.profile else None

    @property
    def book_cost(self) -> float | None:
        per_word = self.profile.cost_per_word if self.profile else None
        return None if per_word is None else per_word * _BOOK_WORDS

    def history_scale(self, baseline: float) -> Scale:
        versions = self.profile.history if self.profile else []
        scores = [s for past in versions for each in past.readings for s in each.scores.values()]
        return Scale.around([baseline, *scores], step=5)


@dataclass(frozen=True)
class Table:
    source: str | None
    axes: list[Axis]
    """Craft first. An import has only the axes that it rates."""
    rows: list[Row]
    """In order of rank on the first axis."""
    audit: Audit | None
    baseline: float

    book_words = _BOOK_WORDS

    @cached_property
    def measured(self) -> bool:
        return any(row.cells for row in self.rows)

    def column(self, axis: str) -> list[Cell]:
        return [row.cells[axis] for row in self.rows if axis in row.cells]

    def leaders(self, axis: str) -> list[Row]:
        """The models that no other is ahead of."""
        first = [row for row in self.rows if axis in row.cells and row.cells[axis].rank_best == 1]
        return sorted(first, key=lambda row: _standing(row, axis))

    def scale(self, family: Family) -> Scale:
        """The same on every model's page, so that their charts can be compared."""
        cells = [c for axis in self.axes if axis.family == family for c in self.column(axis.id)]
        figures = [end for c in cells for end in (c.levelled, c.levelled_low, c.levelled_high)]
        return Scale.around([self.baseline, *figures], step=10)


def tables_of(snapshot: Snapshot) -> list[Table]:
    """Our own table first, then each import's."""
    grid = snapshot.grid
    cells: dict[tuple[str | None, str], dict[str, Cell]] = defaultdict(dict)
    for cell in grid.cells:
        cells[cell.source, cell.model][cell.axis] = cell
    profiles = {(profile.source, profile.model): profile for profile in snapshot.profiles}
    audits = {audit.source: audit for audit in grid.audits}
    lengths = {(a.source, length.model): length for a in grid.audits for length in a.lengths}
    rows: dict[str | None, list[Row]] = defaultdict(list, {None: []})
    for writer in grid.writers:
        key = (writer.source, writer.model)
        rows[writer.source].append(Row(writer, cells[key], profiles.get(key), lengths.get(key)))

    every_axis = sorted(snapshot.benchmark.axes, key=lambda axis: axis.family != "craft")
    tables = []
    for source, members in rows.items():
        rated = {axis for row in members for axis in row.cells}
        axes = [axis for axis in every_axis if axis.id in rated or source is None or not rated]
        members.sort(key=lambda row: _standing(row, axes[0].id))
        tables.append(Table(source, axes, members, audits.get(source), snapshot.benchmark.baseline))
    return tables


def _standing(row: Row, axis: str) -> tuple[float, float, float, bool, str]:
    """Unranked rows follow by name, since any other order would claim a rank."""
    cell = row.cells.get(axis)
    name = row.writer.name.casefold()
    if cell and cell.rank_best and cell.rank_worst and cell.levelled is not None:
        return cell.rank_best, cell.rank_worst, -cell.levelled, False, name
    return math.inf, math.inf, math.inf, cell is None, name
