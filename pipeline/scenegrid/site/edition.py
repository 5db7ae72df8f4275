"""All that one build of the site is made from."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from scenegrid.project import Project
from scenegrid.scoring.snapshot import BeatPage, Snapshot
from scenegrid.site.book import Weights, offered_presets, read_presets
from scenegrid.site.sources import source_files, source_folders
from scenegrid.site.tables import Row, Table, tables_of
from scenegrid.site.translations import Language, load_languages


@dataclass(frozen=True)
class Edition:
    snapshot: Snapshot
    tables: list[Table]
    rows: dict[tuple[str, str | None], Row]
    """By model and source."""
    beats: dict[tuple[str, str | None], BeatPage]
    presets: dict[str, Weights]
    languages: dict[str, Language]
    grid_json: bytes
    url: str | None
    """The site's public address, ending in a slash."""
    preview: bool
    folders: list[Path]
    files: dict[str, Path]

    @property
    def data_hash(self) -> str:
        return hashlib.sha256(self.grid_json).hexdigest()


def prepare_edition(
    snapshot: Snapshot, project: Project, site_url: str | None = None, preview: bool = False
) -> Edition:
    tables = tables_of(snapshot)
    # A preview does not live at the published address.
    url = site_url or (None if preview else snapshot.benchmark.site_url)
    return Edition(
        snapshot=snapshot,
        tables=tables,
        rows={(row.writer.model, table.source): row for table in tables for row in table.rows},
        beats={(beat.id, beat.source): beat for beat in snapshot.beats},
        presets=offered_presets(read_presets(project, snapshot.benchmark.axes), tables),
        languages=load_languages(project),
        grid_json=snapshot.grid.to_json().encode(),
        url=url and url.rstrip("/") + "/",
        preview=preview,
        folders=source_folders(project),
        files=source_files(project),
    )
