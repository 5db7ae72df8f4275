"""Loading the ledger into DuckDB, refusing any that is damaged."""

from collections import deque
from datetime import datetime
from pathlib import Path
from typing import Literal, NoReturn, get_args, get_origin

import duckdb

from scenegrid.definition import Definition
from scenegrid.errors import LedgerError
from scenegrid.ledger.database import Database, literal, path_literal
from scenegrid.ledger.lines import ends_torn, read_records
from scenegrid.ledger.records import FORMAT, KINDS
from scenegrid.project import Project

ATTEMPTS = 3
"""After this many bad replies, across runs, an item is given up."""

# read_json would round 1.6 into an integer column, take `true` for a score of 1, and a damaged date
# for none. So counts are read as DOUBLE, scores and dates as text, and checked in converting.
_COUNTS = ("round", "panel", "words", "position", "input_tokens", "output_tokens")
_COLUMNS = {
    **dict.fromkeys(("format", "cost", "list_cost", *_COUNTS), "DOUBLE"),
    **dict.fromkeys(("kind", "run", "call", "model", "provider", "version", "asked"), "VARCHAR"),
    **dict.fromkeys(("outcome", "attempt", "passage", "prompt", "rubric", "beat"), "VARCHAR"),
    **dict.fromkeys(("source", "judge", "judge_provider", "draft", "date"), "VARCHAR"),
    **dict.fromkeys(("batch", "remote", "target", "name", "reason"), "VARCHAR"),
    "time": "TIMESTAMPTZ",
    "verified": "BOOLEAN",
    "scores": "MAP(VARCHAR, VARCHAR)",
}


def ledger_files(project: Project) -> list[Path]:
    return sorted(project.ledger.rglob("[!.]*.jsonl"))


class Ledger(Database):
    """The table `records`, without its long texts, and the tables of standing.sql."""

    def __init__(self, project: Project, definition: Definition) -> None:
        super().__init__()
        self.files = ledger_files(project)
        self._load_records()
        self._load_definition(definition)
        self.script(__package__, "standing.sql")

    def scan(self, columns: dict[str, str], among: str | None = None) -> str:
        """SQL that reads fields from the files. `among` is a query for the only files to read."""
        files = self.files
        if among:
            numbers = self.value(f"SELECT list(DISTINCT file ORDER BY file) FROM ({among})")
            files = [files[number] for number in numbers or []]
        if not files:
            nothing = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in columns.items())
            return f"(SELECT {nothing}, 0 AS file_index LIMIT 0)"
        return (
            f"read_json([{', '.join(map(path_literal, files))}], columns = {columns}, "
            "format = 'newline_delimited', ignore_errors = true, hive_partitioning = false)"
        )

    def spent_since(self, start: datetime) -> float:
        """US dollars, retracted calls included."""
        total = "SELECT sum(cost::DECIMAL(18, 9)) FROM records WHERE time >= ?::TIMESTAMPTZ"
        return float(self.value(total, start.isoformat()) or 0)

    def _load_records(self) -> None:
        counts = ", ".join(f"TRY_CAST({name} AS INTEGER) AS {name}" for name in _COUNTS)
        converted = ("format", *_COUNTS)
        others = ", ".join(f'"{name}"' for name in _COLUMNS if name not in converted)
        try:
            self.execute(f"""
                CREATE TABLE records AS
                SELECT {others}, {counts}, file_index::INTEGER AS file, false AS retracted,
                    coalesce({_whole_record()}, false) AS whole
                FROM (
                    SELECT file_index, date IS NOT NULL AS dated, * REPLACE (
                        TRY_CAST(scores AS MAP(VARCHAR, DOUBLE)) AS scores,
                        TRY_CAST(date AS TIMESTAMPTZ) AS date
                    )
                    FROM {self.scan(_COLUMNS)}
                )""")
        except (duckdb.InvalidInputException, duckdb.IOException):
            self._name_the_damage(self.files)
        broken = "SELECT file, count(*) AS lines FROM records WHERE NOT whole GROUP BY 1 ORDER BY 1"
        for row in self.rows(broken):
            path = self.files[row["file"]]
            if row["lines"] > 1 or not ends_torn(path):
                self._name_the_damage([path])
        self.execute("DELETE FROM records WHERE NOT whole")

    @staticmethod
    def _name_the_damage(suspects: list[Path]) -> NoReturn:
        for path in suspects:
            deque(read_records(path), maxlen=0)
        where = suspects[0] if len(suspects) == 1 else suspects[0].parent
        raise LedgerError(f"{where}: holds a damaged line. Restore it from git.")

    def _load_definition(self, definition: Definition) -> None:
        benchmark = definition.benchmark
        settings = benchmark.model_dump(include={"baseline", "prior", "provisional_under", "words"})
        for name, value in (settings | {"attempts": ATTEMPTS}).items():
            self.execute(f"SET VARIABLE {name} = ?", value)
        # `place` is an axis's number in every table. `explicit` is its `adult`, a name beats use.
        self.put(
            "axes",
            {"place": "SMALLINT", "axis": "VARCHAR", "craft": "BOOLEAN", "explicit": "BOOLEAN"},
            [(n, a.id, a.family == "craft", a.adult) for n, a in enumerate(benchmark.axes)],
        )
        self.put(
            "roster",
            dict.fromkeys(("model", "name", "provider"), "VARCHAR")
            | dict.fromkeys(("writes", "rates", "adult"), "BOOLEAN"),
            [
                (m.id, m.name or m.id, m.provider, "writer" in m.roles, "judge" in m.roles, m.adult)
                for m in definition.models.values()
            ],
        )
        self.put(
            "scenes",
            dict.fromkeys(("beat", "prompt", "rubric", "lead"), "VARCHAR")
            | {"adult": "BOOLEAN", "axes": "VARCHAR[]"},
            [
                (s.beat.id, s.prompt_key, s.rubric_key, s.beat.axes[0], s.beat.adult, s.rated_axes)
                for s in definition.scenes
            ],
        )
        self.put(
            "controls",
            dict.fromkeys(("beat", "rubric", "passage", "spoil"), "VARCHAR"),
            [
                (s.beat.id, s.rubric_key, control.key, control.kind)
                for s in definition.scenes
                for control in s.beat.controls
            ],
        )


def _whole_record() -> str:
    """The records' own rules as one SQL test, since read_json turns what it can't read to NULL."""
    cases = []
    for kind, shape in KINDS.items():
        tests = [
            f'"{name}" IN {get_args(field.annotation)}'
            if get_origin(field.annotation) is Literal
            else f'"{name}" IS NOT NULL'
            for name, field in shape.model_fields.items()
            if field.is_required() and name in _COLUMNS
        ]
        cases.append(f"WHEN {literal(kind)} THEN {' AND '.join(tests)}")
    counts = (f"coalesce({n} BETWEEN 0 AND 2147483647 AND {n} = floor({n}), true)" for n in _COUNTS)
    return f"""
        format = {FORMAT} AND CASE kind {" ".join(cases)} END AND {" AND ".join(counts)}
        AND dated = (date IS NOT NULL)
        AND coalesce(cost BETWEEN 0 AND 1e8 AND list_cost BETWEEN 0 AND 1e8, true)
        AND (outcome IS DISTINCT FROM 'valid'
            OR attempt IN ('written', 'softened', 'declined') AND cardinality(scores) > 0)
        AND (scores IS NULL OR len(list_filter(map_values(scores),
            lambda score: score BETWEEN 0 AND 100)) = cardinality(scores))"""
