"""An in-memory DuckDB database, and the few ways in which we talk to it."""

import glob
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb

Row = dict[str, Any]


def literal(value: object) -> str:
    """A value as SQL text, for the places where DuckDB takes no parameter."""
    return "'" + str(value).replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """A file to read, as SQL. DuckDB would take a * or [ in its name for a pattern."""
    return literal(glob.escape(str(path.absolute())))


class Database:
    def __init__(self) -> None:
        self._spill = tempfile.TemporaryDirectory(prefix="scenegrid-")
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": self._spill.name,
            }
        )
        self.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")

    def execute(self, sql: str, *parameters: object) -> None:
        self.connection.execute(sql, parameters or None)

    def script(self, package: str, name: str) -> None:
        """Run one of a package's .sql files."""
        self.execute(files(package).joinpath(name).read_text(encoding="utf-8"))

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        cursor = self.connection.execute(sql, parameters or None)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def grouped(self, sql: str, by: str) -> defaultdict[Any, list[Row]]:
        """The rows for each value of one column, which they no longer hold."""
        groups = defaultdict(list)
        for row in self.rows(sql):
            groups[row.pop(by)].append(row)
        return groups

    def value(self, sql: str, *parameters: object) -> Any:
        return self.connection.execute(sql, parameters or None).fetchall()[0][0]

    def put(self, table: str, columns: Mapping[str, str], rows: Iterable[Iterable[object]]) -> None:
        """Make a small table from Python values. One JSON text is far quicker than executemany."""
        shape = literal(json.dumps([columns]))
        self.execute(
            f"CREATE OR REPLACE TABLE {table} AS "
            f"SELECT row.* FROM (SELECT unnest(from_json(?, {shape})) row)",
            json.dumps([dict(zip(columns, row, strict=True)) for row in rows], default=str),
        )
