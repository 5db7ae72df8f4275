"""Which pages and files there are, and the plain data that each template is given."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from scenegrid.definition import Scene
from scenegrid.definition.fields import key_of
from scenegrid.definition.tracks import main_track
from scenegrid.project import Project
from scenegrid.scoring.grid import Audit, Grid
from scenegrid.scoring.snapshot import Snapshot
from scenegrid.site.addresses import beat_page
from scenegrid.site.book import HEAVIEST, offered_presets, read_presets
from scenegrid.site.charts import scale_around
from scenegrid.site.sources import source_files
from scenegrid.site.tables import BOOK_WORDS, Table, tables_of
from scenegrid.site.translations import ENGLISH

MAIN_PAGES = ("index", "book", "beats", "judges", "methodology", "prompts", "changes", "data")

Values = dict[str, object]


@dataclass(frozen=True)
class Page:
    file: str
    """Its address inside a language's folder."""
    template: str
    tab: str
    """The address of the menu's entry that it belongs under."""
    values: Values = field(default_factory=dict)
    markdown: str = ""
    figures: dict[int, str] = field(default_factory=dict)
    """The HTML that replaces each marker in the Markdown, once that is rendered."""


def prepare(snapshot: Snapshot, project: Project) -> tuple[Values, list[Page], dict[str, bytes]]:
    """What every template may read, the pages that every language has, and the shared files."""
    benchmark, tables, files = snapshot.benchmark, tables_of(snapshot), _downloads(snapshot)
    files |= {
        name: path.read_bytes() for name, path in source_files(project, "assets/**/*").items()
    }
    values = {
        "snapshot": snapshot,
        "benchmark": benchmark,
        "grid": snapshot.grid,
        "tables": tables,
        "rows": {(row.writer.model, table.source): row for table in tables for row in table.rows},
        "beats": {(beat.id, beat.source): beat for beat in snapshot.beats},
        "presets": offered_presets(read_presets(project, benchmark.axes), tables),
        "heaviest": HEAVIEST,
        "book_words": BOOK_WORDS,
        "data_hash": hashlib.sha256(files["data/grid.json"]).hexdigest(),
        "shrunk_example": (3 * 95 + benchmark.prior * benchmark.baseline) / (3 + benchmark.prior),
    }
    return values, list(_pages(snapshot, tables)), files


def documents_of(
    snapshot: Snapshot, codes: Iterable[str], url: str | None, preview: bool
) -> Iterator[tuple[str, str, str]]:
    """The files that a template makes whole, without the theme: name, language and template."""
    yield "index.html", ENGLISH, "root.html"
    yield "404.html", ENGLISH, "404.html"
    if snapshot.grid.recalibrated:
        yield "data/citation.bib", ENGLISH, "citation.bib"
    # A sitemap's addresses must be absolute, and a preview is not to be found.
    if url and not preview:
        yield "sitemap.xml", ENGLISH, "sitemap.xml"
    for code in codes:
        yield f"{code}/feed.xml", code, "feed.xml"


def _pages(snapshot: Snapshot, tables: list[Table]) -> Iterator[Page]:
    main: dict[str, Values] = {name: {} for name in MAIN_PAGES if name != "methodology"}
    main["judges"]["audits"] = [_audit(a, snapshot.benchmark.words) for a in snapshot.grid.audits]
    main["prompts"]["example"] = _example_request(snapshot)
    for name, values in main.items():
        yield Page(f"{name}.html", f"{name}.html", f"{name}.html", values)
    for table in tables:
        for row in table.rows:
            if row.page and row.profile:
                readings = [each for past in row.profile.history for each in past.readings]
                scores = [score for each in readings for score in each.scores.values()]
                scale = scale_around([snapshot.benchmark.baseline, *scores], 5)
                values = {"table": table, "row": row, "history_scale": scale}
                yield Page(row.page, "model.html", "index.html", values)
    for beat in snapshot.beats:
        # An order that differs from beat to beat, and so gives no writer away.
        drafts = sorted(beat.drafts, key=lambda draft: key_of(beat.id, draft.model))
        values = {"beat": beat, "drafts": drafts}
        yield Page(beat_page(beat.id, beat.source), "beat.html", "beats.html", values)


def _audit(audit: Audit, words: int) -> Values:
    """An audit with what its tables and charts need."""
    points = [judge.leniency for judge in audit.judges] + [each.shift for each in audit.shifts]
    target, slope = words if audit.source is None else 0, audit.length_slope
    ends = [sign * end for end in (slope.low, slope.high) for sign in (1, -1)] if slope else []
    return {
        "audit": audit,
        "pairings": {(p.writer_provider, p.judge_provider): p.observations for p in audit.pairings},
        "target": target,
        "points_scale": scale_around([0, *points], 1),
        "length_scale": scale_around([target, *(each.median_words for each in audit.lengths)], 50),
        "slope_scale": scale_around(ends, 1),
    }


def _example_request(snapshot: Snapshot) -> tuple[str, str] | None:
    """A judge's system prompt and message, for the first beat that isn't adult."""
    for beat in snapshot.beats:
        if beat.brief and not beat.brief.adult:
            scene = Scene(main_track(snapshot.benchmark), beat.brief, snapshot.benchmark.axes)
            return scene.judge_system, scene.judge_prompt("…")
    return None


def _downloads(snapshot: Snapshot) -> dict[str, bytes]:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Grid.model_json_schema()}
    if snapshot.grid.simulated:
        schema["$comment"] = "The data published beside this schema is simulated."
    return {
        ".nojekyll": b"",
        "data/grid.json": snapshot.grid.to_json().encode(),
        "data/grid.schema.json": json.dumps(schema, indent=1).encode() + b"\n",
        "data/grid.csv": snapshot.grid_csv,
        "data/observations.parquet": snapshot.observations_parquet,
    }
