"""The grid and its observations as files for other tools. Each says whether it is simulated."""

import csv
import io
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from scenegrid.errors import UserError
from scenegrid.ledger.database import literal, path_literal
from scenegrid.scoring.grid import Cell, Grid
from scenegrid.scoring.tally import Tally

_TABLE = "observations"
# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NAMES = (
    "source",
    "writer",
    "writer_provider",
    "version",
    "judge",
    "judge_provider",
    "judge_version",
    "beat",
    "draft",
)

_OBSERVATIONS = """
    SELECT
        nullif(writers.source, '') AS source, model AS writer, writers.provider AS writer_provider,
        version, judge, judge_provider, nullif(judge_version, '') AS judge_version,
        beat, draft, axis, score::DOUBLE AS score,
        if(unlevelled.place IS NULL, levelled::DOUBLE, NULL) AS levelled,
        judge_id IS NULL AS declined, words, levelled.time AS date, {simulated} AS simulated
    FROM levelled
    LEFT JOIN unlevelled USING (source_id, place)
    JOIN writers USING (writer_id)
    JOIN axes USING (place)
    JOIN works ON passage_id = works.rowid
    LEFT JOIN judges USING (judge_id)
    ORDER BY levelled.writer_id, beat, length(draft), draft, judge_id, levelled.place"""


def export_observations(tally: Tally, path: Path) -> None:
    """Write the observations in the grid, in the format that the path's suffix names."""
    rows = _OBSERVATIONS.format(simulated=tally.definition.benchmark.simulated)
    if not path.parent.is_dir():
        raise UserError(f"{path.parent} is not a folder. Make it first.")
    if path.exists() and path.stat().st_size and not _is_an_export(tally, path, rows):
        raise UserError(f"{path} holds something other than an export. Choose another name.")
    with TemporaryDirectory(prefix=".export-", dir=path.parent) as aside:
        draft = Path(aside, "observations").absolute()
        match path.suffix.lower():
            case ".csv":
                tally.execute(f"COPY ({_for_spreadsheets(rows)}) TO {literal(draft)} (HEADER)")
            case ".parquet":
                tally.execute(
                    f"COPY ({rows}) TO {literal(draft)} (FORMAT parquet, COMPRESSION zstd)"
                )
            case ".duckdb":
                # In the storage format that DuckDB 1.4 and later can read.
                tally.execute(f"""
                    ATTACH {literal(draft)} AS export (STORAGE_VERSION 'v1.4.0');
                    CREATE TABLE export.{_TABLE} AS {rows};
                    DETACH export""")
            case _:
                raise UserError(f"{path}: the name must end in .csv, .parquet or .duckdb.")
        draft.replace(path)


def _is_an_export(tally: Tally, path: Path, rows: str) -> bool:
    try:
        if path.suffix.lower() == ".duckdb":
            with duckdb.connect(path, read_only=True) as earlier:
                if earlier.sql("SELECT name FROM (SHOW ALL TABLES)").fetchall() != [(_TABLE,)]:
                    return False
                columns = earlier.table(_TABLE).columns
        else:
            reader = "read_parquet" if path.suffix.lower() == ".parquet" else "read_csv"
            columns = tally.connection.sql(f"FROM {reader}({path_literal(path)})").columns
    except duckdb.Error:
        return False
    return columns == tally.connection.sql(rows).columns


def observations_parquet(tally: Tally) -> bytes:
    with TemporaryDirectory(prefix="scenegrid-") as folder:
        path = Path(folder, "observations.parquet")
        export_observations(tally, path)
        return path.read_bytes()


def grid_csv(grid: Grid) -> bytes:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow([*Cell.model_fields, "simulated"])
    for cell in grid.cells:
        table.writerow(map(_csv_value, [*cell.model_dump().values(), grid.simulated]))
    return text.getvalue().encode()


def _csv_value(value: object) -> object:
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"
    return str(value).lower() if isinstance(value, bool) else value


def _for_spreadsheets(rows: str) -> str:
    starts = ", ".join(map(literal, _FORMULA_STARTS))
    guarded = (f"if({n}[1] IN ({starts}), '''' || {n}, {n}) AS {n}" for n in _NAMES)
    return f"SELECT * REPLACE ({', '.join(guarded)}) FROM ({rows})"
