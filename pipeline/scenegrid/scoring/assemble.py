"""From a project's ledger to its grid, and to the snapshot that the site is built from."""

from scenegrid.definition import load_definition
from scenegrid.project import Project
from scenegrid.scoring.audits import audit_judges
from scenegrid.scoring.changes import list_changes
from scenegrid.scoring.drafts import Drafts
from scenegrid.scoring.exports import grid_csv, observations_parquet
from scenegrid.scoring.grid import Grid
from scenegrid.scoring.profiles import profiles
from scenegrid.scoring.snapshot import Snapshot
from scenegrid.scoring.tally import Tally


def score_grid(project: Project) -> Grid:
    return grid_of(Tally(project, load_definition(project)))


def grid_of(tally: Tally) -> Grid:
    benchmark = tally.definition.benchmark
    tally.script(__package__, "grid.sql")
    cells, audits = tally.rows("FROM grid_cells"), audit_judges(tally)
    return Grid.model_validate(
        {
            "recalibrated": tally.value("SELECT date_trunc('second', max(time)) FROM counted"),
            "simulated": benchmark.simulated,
            "observations": sum(cell["n"] for cell in cells),
            "dropped": sum(audit.dropped for audit in audits),
            "axes": [{"id": axis.id, "family": axis.family} for axis in benchmark.axes],
            "writers": tally.rows("FROM grid_writers"),
            "cells": cells,
            "audits": audits,
        }
    )


def take_snapshot(project: Project) -> Snapshot:
    definition = load_definition(project)
    tally = Tally(project, definition)
    grid = grid_of(tally)
    drafts = Drafts(tally)
    return Snapshot(
        benchmark=definition.benchmark,
        judges=[judge.name or judge.id for judge in definition.judges],
        rounds=tally.value("SELECT coalesce(max(round), 0) FROM passages"),
        grid=grid,
        beats=drafts.beat_pages(),
        profiles=profiles(tally, drafts),
        grid_csv=grid_csv(grid),
        observations_parquet=observations_parquet(tally),
        # Last, since it winds the tally back.
        changes=list_changes(tally),
    )
