"""The records' shapes as SQL, so that DuckDB reads and checks by the rules in records.py."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from scenegrid.ledger.database import literal
from scenegrid.ledger.records import KINDS, NEEDED_WHEN_VALID, Record

_Schema = dict[str, Any]

# How each type is read, and then kept. read_json would round 1.6 into an integer column, take
# `true` for a score of 1, and a damaged date for none, so those are checked in converting.
_TYPES = {
    "string": ("VARCHAR", "VARCHAR"),
    "boolean": ("BOOLEAN", "BOOLEAN"),
    "number": ("DOUBLE", "DOUBLE"),
    "integer": ("DOUBLE", "INTEGER"),
    "date-time": ("VARCHAR", "TIMESTAMPTZ"),
    "array": ("VARCHAR[]", "VARCHAR[]"),
    "object": ("MAP(VARCHAR, VARCHAR)", "MAP(VARCHAR, DOUBLE)"),
}


@dataclass(frozen=True)
class Columns:
    as_read: dict[str, str]
    converted: str
    """A select list that keeps each column as `name`, and as it was read as `read_name`."""
    is_whole: str
    """Whether a converted row is a record. read_json turns what it can't read to NULL."""


@cache
def record_columns() -> Columns:
    shapes = TypeAdapter(Record).json_schema()["$defs"]
    types, cases = {}, []
    for kind, record in KINDS.items():
        shape, tests = shapes[record.__name__], []
        for name, field in shape["properties"].items():
            if not field.get("bulky"):
                schema = field.get("anyOf", [field])[0]
                types[name] = _TYPES[schema.get("format", schema["type"])]
                test = " AND ".join(_tests(name, schema))
                required = name in shape["required"] or name == "format"
                tests.append(test if required else f"(read_{name} IS NULL OR {test})")
        cases.append(f"WHEN {literal(kind)} THEN {' AND '.join(tests)}")
    scored = " AND ".join(f"{name} IS NOT NULL" for name in NEEDED_WHEN_VALID)
    return Columns(
        as_read={name: read for name, (read, _) in types.items()},
        converted=", ".join(
            f'"{name}" AS read_{name}, TRY_CAST("{name}" AS {kept}) AS "{name}"'
            for name, (_, kept) in types.items()
        ),
        is_whole=f"CASE kind {' '.join(cases)} END AND if(outcome = 'valid', {scored}, true)",
    )


def _tests(name: str, schema: _Schema) -> Iterator[str]:
    yield f'"{name}" IS NOT NULL'
    if "enum" in schema:
        yield f'"{name}" IN {tuple(schema["enum"])}'
    if "minimum" in schema:
        yield _in_range(f'"{name}"', schema)
    if schema["type"] == "integer":
        yield f'"{name}" = read_{name}'
    if schema["type"] == "object":
        in_range = _in_range("score", schema["additionalProperties"])
        count = f"len(list_filter(map_values({name}), lambda score: {in_range}))"
        yield f"{count} = greatest(cardinality({name}), {schema['minProperties']})"


def _in_range(value: str, schema: _Schema) -> str:
    return f"{value} BETWEEN {schema['minimum']} AND {schema['maximum']}"
