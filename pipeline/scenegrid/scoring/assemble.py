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

_WRITERS = """
    SELECT * REPLACE (nullif(source, '') AS source) FROM (
        SELECT model, name, provider, source, version, verified FROM current_writers
        UNION ALL
        SELECT model, name, provider, '', NULL, false FROM roster
        WHERE writes AND model NOT IN (SELECT model FROM writers WHERE source = '')
    ) ORDER BY source NULLS FIRST, model"""
_CELLS = """
    WITH lost AS (
        SELECT writer_id, unnest(axes) AS axis, count(*) AS lost
        FROM unrated JOIN works USING (passage) JOIN scenes USING (beat)
        WHERE final GROUP BY writer_id, axes
    ),
    given AS (
        SELECT writer_id, unnest(axes) AS axis, sum(verdicts) AS given
        FROM rated_works JOIN scenes USING (beat)
        WHERE writer_id IN (SELECT writer_id FROM lost) GROUP BY writer_id, axes
    ),
    shares AS (
        SELECT writer_id, axis, sum(lost) / (sum(lost) + coalesce(sum(given), 0)) AS unrated_share
        FROM (FROM lost UNION ALL BY NAME FROM given) GROUP BY ALL
    )
    SELECT
        model, provider, version, nullif(source, '') AS source, axis,
        cells.* EXCLUDE (source_id, writer_id, place), rank_best, rank_worst,
        coalesce(unrated_share, 0) AS unrated_share
    FROM cells
    JOIN writers USING (writer_id)
    JOIN axes USING (place)
    LEFT JOIN ranks USING (writer_id, place)
    LEFT JOIN shares USING (writer_id, axis)
    ORDER BY writer_id, place"""


def score_grid(project: Project) -> Grid:
    return grid_of(Tally(project, load_definition(project)))


def grid_of(tally: Tally) -> Grid:
    benchmark = tally.definition.benchmark
    cells, audits = tally.rows(_CELLS), audit_judges(tally)
    return Grid.model_validate(
        {
            "recalibrated": tally.value("SELECT date_trunc('second', max(time)) FROM counted"),
            "simulated": benchmark.simulated,
            "observations": sum(cell["n"] for cell in cells),
            "dropped": sum(audit.dropped for audit in audits),
            "axes": [{"id": axis.id, "family": axis.family} for axis in benchmark.axes],
            "writers": tally.rows(_WRITERS),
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
