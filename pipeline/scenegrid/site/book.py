"""My book: the presets, and each one's short list for readers without JavaScript."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from scenegrid.definition import Axis
from scenegrid.errors import UserError
from scenegrid.project import Project, bundled
from scenegrid.site.sources import read_toml, source_files
from scenegrid.site.tables import Row, Table

HEAVIEST = 5

Weights = dict[str, int]


@dataclass(frozen=True)
class Figure:
    value: float
    margin: float


@dataclass(frozen=True)
class Choice:
    row: Row
    figures: dict[str, Figure]
    """By family. Empty for a model that is unproven."""
    unproven: list[str]
    """The weighted axes on which it has no sound cell."""


def read_presets(project: Project, axes: Iterable[Axis]) -> dict[str, Weights]:
    """They may weigh the shipped axes, even in a benchmark that has dropped some."""
    [path] = source_files(project, "presets.toml").values()
    presets = read_toml(path)
    if not presets or not all(
        isinstance(weights, dict)
        and all(type(weight) is int and 0 <= weight <= HEAVIEST for weight in weights.values())
        for weights in presets.values()
    ):
        raise UserError(f"{path}: needs tables that give axes whole weights from 0 to {HEAVIEST}.")
    ours = [axis.id for axis in axes]
    known = set(ours).union(*read_toml(bundled("site_src") / "presets.toml").values())
    for name, weights in presets.items():
        if unknown := sorted(weights.keys() - known):
            raise UserError(
                f'{path}: {name}: "{unknown[0]}" is not an axis; choose from {", ".join(ours)}.'
            )
    return presets


def offered_presets(presets: dict[str, Weights], tables: list[Table]) -> dict[str, Weights]:
    """Each preset's weight for every axis on which some model has been measured.

    The first is always offered. Another is left out when an axis that it leans on most is not
    measured, since its answer would be about some other book.
    """
    axes = [axis.id for table in tables for axis in table.axes if table.column(axis.id)]
    return {
        name: {axis: weights.get(axis, 0) for axis in axes}
        for place, (name, weights) in enumerate(presets.items())
        if not place or all(a in axes for a in weights if weights[a] == max(weights.values()))
    }


def sound_figures(row: Row) -> dict[str, Figure]:
    """The levelled figure and its interval's half-width, on each axis that can be compared."""
    return {
        axis: Figure(cell.levelled, (cell.levelled_high - cell.levelled_low) / 2)
        for axis, cell in row.cells.items()
        if cell.sound
        and cell.levelled is not None
        and cell.levelled_low is not None
        and cell.levelled_high is not None
    }


def short_list(table: Table, weights: Weights) -> list[Choice]:
    """Best craft first. assets/book.js does the same for a reader's own weights."""
    choices = [_choice(row, table, weights) for row in table.rows if row.cells]
    return sorted(choices, key=lambda choice: [-f.value for f in choice.figures.values()])


def _choice(row: Row, table: Table, weights: Weights) -> Choice:
    sound = sound_figures(row)
    if unproven := [axis for axis, weight in weights.items() if weight and axis not in sound]:
        return Choice(row, {}, unproven)
    figures = {}
    for family in ("craft", "content"):
        if axes := [a.id for a in table.axes if a.family == family and weights.get(a.id)]:
            shares = [weights[axis] for axis in axes]
            figures[family] = Figure(
                fmean([sound[axis].value for axis in axes], shares),
                fmean([sound[axis].margin for axis in axes], shares),
            )
    return Choice(row, figures, [])
