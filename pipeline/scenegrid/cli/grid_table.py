"""The grid in the terminal: a table for each source and family."""

from itertools import groupby
from typing import get_args

import click

from scenegrid.cli.tables import SIMULATED, print_table
from scenegrid.definition.benchmark import Family
from scenegrid.scoring.grid import Cell, Grid

_KEY = """\
Each cell: the score and its n, then the levelled figure and its range of ranks.
Compare models by the levelled figure. Content is a matter of fit, not of rank.
* provisional"""


def print_grid(grid: Grid) -> None:
    if grid.simulated:
        click.echo(SIMULATED)
    if grid.recalibrated is None:
        click.echo("Not measured yet. `scenegrid run` or `scenegrid import` adds observations.")
        return
    click.echo(f"Recalibrated {grid.recalibrated:%Y-%m-%d %H:%M} UTC; n = {grid.observations:,}.")
    for source, cells in groupby(grid.cells, lambda cell: cell.source):
        _print_source(grid, source, {(cell.model, cell.axis): cell for cell in cells})
    click.echo(f"\n{_KEY}")
    if grid.dropped:
        click.echo(f"Left out: {grid.dropped:,} observations by the writer's own provider.")
    if any(audit.unlevelled_axes for audit in grid.audits):
        click.echo("Where judges share no passages, nothing can be levelled or ranked.")


def _print_source(grid: Grid, source: str | None, cells: dict[tuple[str, str], Cell]) -> None:
    writers = [writer for writer in grid.writers if writer.source == source]
    writers.sort(key=lambda writer: _standing(cells.get((writer.model, grid.axes[0].id))))
    for family in get_args(Family):
        if axes := [axis.id for axis in grid.axes if axis.family == family]:
            click.echo(f"\n{family.title()}" + (f", imported from {source}" if source else ""))
            print_table(
                ["model and version", *axes],
                (
                    [
                        w.model if w.version in (None, w.model) else f"{w.model}\n  {w.version}",
                        *(_text(cells.get((w.model, a))) for a in axes),
                    ]
                    for w in writers
                ),
            )


def _standing(cell: Cell | None) -> tuple[bool, int, float]:
    if cell is None or cell.rank_best is None:
        return True, 0, 0
    return False, cell.rank_best, -(cell.levelled or 0)


def _text(cell: Cell | None) -> str:
    if cell is None:
        return "not measured"
    levelled = "" if cell.levelled is None else f"{cell.levelled:.1f}"
    if cell.rank_best is not None:
        worst = "" if cell.rank_worst == cell.rank_best else f"-{cell.rank_worst}"
        levelled += f" #{cell.rank_best}{worst}"
    return f"{cell.score:.1f}{'*' * cell.provisional} n={cell.n}\n{levelled}"
