"""The grid as readers meet it: one table for each source, never mixed."""

import math
from collections import defaultdict
from dataclasses import dataclass

from scenegrid.definition import Axis
from scenegrid.scoring.grid import Audit, Cell, Writer, WriterLength
from scenegrid.scoring.snapshot import Profile, Snapshot
from scenegrid.site.addresses import model_page
from scenegrid.site.charts import Scale, scale_around

BOOK_WORDS = 80_000


@dataclass(frozen=True)
class Row:
    writer: Writer
    cells: dict[str, Cell]
    profile: Profile | None
    length: WriterLength | None
    page: str | None
    """None for a model that has never been measured."""
    book_cost: float | None


@dataclass(frozen=True)
class Table:
    source: str | None
    axes: list[Axis]
    """Craft first. An import has only the axes that it rates."""
    rows: list[Row]
    """In order of rank on the first axis."""
    audit: Audit | None
    measured: bool
    columns: dict[str, list[Cell]]
    leaders: dict[str, list[Row]]
    """On each axis, the models that no other is ahead of."""
    scales: dict[str, Scale]
    """By family. They are the same on every model's page, so that charts can be compared."""


def tables_of(snapshot: Snapshot) -> list[Table]:
    """Our own table first, then each import's."""
    grid = snapshot.grid
    cells: dict[tuple[str | None, str], dict[str, Cell]] = defaultdict(dict)
    for cell in grid.cells:
        cells[cell.source, cell.model][cell.axis] = cell
    profiles = {(profile.source, profile.model): profile for profile in snapshot.profiles}
    lengths = {(a.source, length.model): length for a in grid.audits for length in a.lengths}
    rows: dict[str | None, list[Row]] = defaultdict(list, {None: []})
    for writer in grid.writers:
        key = (writer.source, writer.model)
        profile = profiles.get(key)
        page = model_page(writer.model, writer.source) if profile else None
        cost = profile.cost_per_word and profile.cost_per_word * BOOK_WORDS if profile else None
        rows[writer.source].append(Row(writer, cells[key], profile, lengths.get(key), page, cost))
    return [_table(snapshot, source, members) for source, members in rows.items()]


def _table(snapshot: Snapshot, source: str | None, rows: list[Row]) -> Table:
    rated = {axis for row in rows for axis in row.cells}
    every_axis = sorted(snapshot.benchmark.axes, key=lambda axis: axis.family != "craft")
    axes = [axis for axis in every_axis if axis.id in rated or source is None or not rated]
    columns, leaders = {}, {}
    figures: dict[str, list[float | None]] = {axis.family: [] for axis in axes}
    for axis in axes:
        ranked = [row for row in _by_rank(rows, axis.id) if axis.id in row.cells]
        columns[axis.id] = cells = [row.cells[axis.id] for row in ranked]
        leaders[axis.id] = [row for row in ranked if row.cells[axis.id].rank_best == 1]
        for cell in cells:
            figures[axis.family] += cell.levelled, cell.levelled_low, cell.levelled_high
    baseline = snapshot.benchmark.baseline
    scales = {family: scale_around([baseline, *each], 10) for family, each in figures.items()}
    audit = next((audit for audit in snapshot.grid.audits if audit.source == source), None)
    rows = _by_rank(rows, axes[0].id)
    return Table(source, axes, rows, audit, bool(rated), columns, leaders, scales)


def _by_rank(rows: list[Row], axis: str) -> list[Row]:
    """Unranked rows follow by name, since any other order would claim a rank."""

    def standing(row: Row) -> tuple[float, float, float, bool, str]:
        cell, name = row.cells.get(axis), row.writer.name.casefold()
        if cell and cell.rank_best and cell.rank_worst and cell.levelled is not None:
            return cell.rank_best, cell.rank_worst, -cell.levelled, False, name
        return math.inf, math.inf, math.inf, cell is None, name

    return sorted(rows, key=standing)
