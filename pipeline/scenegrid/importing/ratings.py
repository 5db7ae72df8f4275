"""An import from start to end. The work itself is in rows.sql and ratings.sql."""

import mmap
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from scenegrid import limits
from scenegrid.errors import UserError
from scenegrid.importing.checks import (
    first_invalid,
    require_consistency,
    require_one_meaning_per_axis,
    require_ratings,
    require_scores_out_of_100,
)
from scenegrid.importing.report import Report, tally
from scenegrid.importing.sheet import Sheet
from scenegrid.importing.terms import Terms, put_terms
from scenegrid.ledger.append import Appender
from scenegrid.ledger.database import Database, literal
from scenegrid.ledger.events import Event
from scenegrid.ledger.records import Import
from scenegrid.project import Project


def import_ratings(event: Event, path: Path, terms: Terms) -> Report:
    """Raises UserError, with the ledger untouched, if the file can't be taken as it is."""
    project, definition, stamp = event.project, event.definition, event.log.stamp()
    with _scratch_folder() as scratch:
        now = stamp["time"]
        sheet = Sheet(path, scratch)
        ledger = event.read()
        put_terms(ledger, terms, definition.benchmark)
        sheet.load(ledger)
        ledger.execute(f"SET VARIABLE now = TIMESTAMP '{now:%Y-%m-%d %H:%M:%S.%f}'")
        ledger.execute(f"SET VARIABLE decimal_commas = {sheet.has_decimal_commas}")
        ledger.script(__package__, "rows.sql")
        require_one_meaning_per_axis(ledger)
        invalid = first_invalid(ledger, sheet)
        if invalid and not terms.skip_invalid:
            raise sheet.error(
                f"{invalid.first}\nNothing was imported. To leave out the invalid rows "
                f"({invalid.rows:,} in all), add --skip-invalid."
            )
        ledger.script(__package__, "ratings.sql")
        require_ratings(ledger, sheet, invalid)
        if terms.scale is None:
            require_scores_out_of_100(ledger, sheet)
        require_consistency(ledger, sheet)
        report = tally(ledger, event.log.run, invalid)
        if report.run:
            record = Import(**stamp, source=report.source, sha256=sheet.sha256)
            _write_lines(ledger, record, scratch / "lines")
            _move_in(project, event.log, scratch / "lines")
        return report


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="scenegrid-") as folder:
        try:
            yield Path(folder)
        except (MemoryError, duckdb.OutOfMemoryException, duckdb.IOException):
            raise UserError(
                f"Nothing was imported: memory, or the room in {Path(folder).parent}, ran out. "
                "Free some, or import the file in parts."
            ) from None


def _write_lines(database: Database, record: Import, path: Path) -> None:
    rating = record.model_copy(update={"kind": "rating"})
    shared = rating.model_dump_json(exclude={"time", "sha256"}, exclude_none=True)
    database.execute(f"""
        COPY (SELECT {literal(shared[:-1] + ",")} || fields || '}}' FROM rating_fields)
        TO {literal(path)} (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')""")
    with path.open("ab") as file:
        file.write(record.model_dump_json().encode() + b"\n")


def _move_in(project: Project, log: Appender, lines: Path) -> None:
    """The last file holds the Import record, without which the others count for nothing."""
    # Beside the ledger, so that each move is a rename.
    with TemporaryDirectory(prefix=".import-", dir=project.data) as aside:
        Path(aside, ".gitignore").write_bytes(b"*\n")
        parts = _split(lines, Path(aside), log)
        project.ledger.mkdir(exist_ok=True)
        try:
            for part in parts:
                shutil.move(part, project.ledger / part.name)
        except BaseException:
            for part in reversed(parts):
                (project.ledger / part.name).unlink(missing_ok=True)
            raise


def _split(lines: Path, folder: Path, log: Appender) -> list[Path]:
    parts: list[Path] = []
    with lines.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
        start = 0
        while start < len(whole):
            end = whole.rfind(b"\n", start, start + limits.LEDGER_FILE_BYTES) + 1
            parts.append(folder / log.next_file().name)
            with parts[-1].open("xb") as part:
                part.write(whole[start:end])
                part.flush()
                os.fsync(part.fileno())
            start = end
    return parts
