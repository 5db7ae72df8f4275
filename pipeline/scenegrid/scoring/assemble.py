"""From a ledger to its grid, and to the snapshot that the site is built from."""

from typing import Any

from scenegrid.definition import MAIN_TRACK, Definition, Track
from scenegrid.ledger.database import Row
from scenegrid.ledger.read import Ledger
from scenegrid.ledger.records import Import
from scenegrid.project import Project
from scenegrid.scoring.audits import audit_judges
from scenegrid.scoring.drafts import Drafts
from scenegrid.scoring.exports import grid_csv, observations_parquet
from scenegrid.scoring.grid import Grid, Source
from scenegrid.scoring.history import grid_states, list_changes
from scenegrid.scoring.profiles import profiles
from scenegrid.scoring.snapshot import Snapshot
from scenegrid.scoring.steps import scored_ledger

# Imports are listed with the main track.
_LISTED_UNDER = f"coalesce(track, '{MAIN_TRACK}') AS listed_under"
_WRITERS = f"""
    SELECT {_LISTED_UNDER}, variant, model, name, provider, source, version, verified
    FROM writers ORDER BY writer_id"""
_CELLS = f"""
    SELECT
        {_LISTED_UNDER}, model, provider, version, source, axis, comparable AS sound,
        cells.* EXCLUDE (section_id, writer_id, axis_id, comparable, levelled_mean),
        rank_best, rank_worst, coalesce(unrated_share, 0) AS unrated_share
    FROM cells JOIN writers USING (writer_id) JOIN axes USING (axis_id)
    LEFT JOIN ranks USING (writer_id, axis_id) LEFT JOIN unrated_shares USING (writer_id, axis)
    ORDER BY writer_id, axis_id"""
_NEWEST = f"""
    SELECT {_LISTED_UNDER}, date_trunc('second', max(observations.time)) AS time
    FROM observations JOIN all_passages USING (passage_id)
    JOIN sections ON sections.section_id = observations.section_id
    WHERE NOT (variant OR bridging) GROUP BY ALL"""


def grid_of(ledger: Ledger) -> Grid:
    definition, benchmark = ledger.definition, ledger.definition.benchmark
    writers, cells = (ledger.grouped(sql, by="listed_under") for sql in (_WRITERS, _CELLS))
    newest = {row["listed_under"]: row["time"] for row in ledger.rows(_NEWEST)}
    audits = audit_judges(ledger)

    def results(track: Track) -> dict[str, Any]:
        rows, variant_rows = _ordinary_and_variants(writers[track.id])
        ordinary, variants = _ordinary_and_variants(cells[track.id])
        return {
            "recalibrated": newest.get(track.id),
            "observations": sum(cell["n"] for cell in ordinary),
            "writers": [_described(row, definition, track) for row in rows],
            "cells": ordinary,
            "variant_writers": [_described(row, definition, track) for row in variant_rows],
            "variants": variants,
            "audits": audits[track.id],
            "language": track.language,
        }

    main, *others = definition.tracks.values()
    tracks = [
        results(track)
        | {"id": track.id, "title": track.title, "words": track.words}
        | {"axes": definition.axes_of(track)}
        for track in others
    ]
    return Grid.model_validate(
        results(main)
        | {
            "recalibrated": max(newest.values(), default=None),
            "simulated": benchmark.simulated,
            "dropped": sum(audit.dropped for audit in audits[main.id]),
            "axes": [{"id": axis.id, "family": axis.family} for axis in benchmark.axes],
            "sources": _sources(ledger),
            "tracks": tracks,
        }
    )


def take_snapshot(project: Project, *, with_unpublished: bool = False) -> Snapshot:
    ledger = scored_ledger(project if with_unpublished else project.published())
    definition, grid, drafts = ledger.definition, grid_of(ledger), Drafts(ledger)
    states = grid_states(ledger)
    return Snapshot(
        benchmark=definition.benchmark,
        judges=[judge.name or judge.id for judge in definition.judges],
        rounds=ledger.value("SELECT coalesce(max(round), 0) FROM passages"),
        grid=grid,
        beats=drafts.beat_pages(),
        profiles=profiles(ledger, drafts, states),
        grid_csv=grid_csv(grid),
        observations_parquet=observations_parquet(ledger),
        changes=list_changes(ledger, states),
    )


def _ordinary_and_variants(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    parts: tuple[list[Row], list[Row]] = [], []
    for row in rows:
        parts[row.pop("variant")].append(row)
    return parts


def _described(writer: Row, definition: Definition, track: Track) -> Row:
    if writer["source"] is not None:
        return writer
    model = definition.models[writer["model"]]
    adult = [s for s in definition.scenes if s.track is track and s.beat.adult]
    only_adult = set(definition.axes_of(track)) - set(definition.axes_of(track, adult=False))
    asked = not adult or definition.asks(model, adult[0])
    not_asked = [] if asked else sorted(only_adult)
    own = model.model_dump(include={"retired", "system", "params"})
    return writer | own | {"not_asked": not_asked, "variant": model.is_variant}


def _sources(ledger: Ledger) -> list[Source]:
    standing = ledger.grouped("SELECT DISTINCT source, run FROM imported ORDER BY ALL", by="source")
    imports = {record.run: record for record in ledger.whole_records(Import)}
    return [
        Source(
            name=name,
            scales=sorted({record.scale for record in records if record.scale}),
            axes={k: v for record in records for k, v in (record.their_axes or {}).items()},
        )
        for name, rows in standing.items()
        for records in [[imports[row["run"]] for row in rows]]
    ]
