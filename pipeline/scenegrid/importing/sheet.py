"""An import file as people save it, read into the table `cells` with nothing yet interpreted."""

import csv
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb

from scenegrid import limits
from scenegrid.errors import UserError
from scenegrid.ledger.database import Database, literal, path_literal

_REQUIRED = ("writer", "writer_provider", "judge", "judge_provider", "beat", "axis", "score")
_FIELDS = (*_REQUIRED, "draft", "version", "date", "text")
_NEEDS = f"An import needs {', '.join(_REQUIRED)}."
_DELIMITERS = ",;\t|"
_TITLE_LINES = 100
_TITLE_CHARACTERS = 20_000
# In characters, each of which takes up to four bytes.
_LINE = limits.LEDGER_LINE_BYTES // 4


def quoted(value: str) -> str:
    """A value from the user, short and safe for a terminal."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in value[:60])
    return f'"{shown}{"..." if len(value) > 60 else ""}"'


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    fields: list[str]


class Sheet:
    """`cells` has a text column for each field, and `flaw`. Its rowid is what `lines` takes."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        if not path.is_file():
            raise self.error("is not a regular file. Save the ratings to one first.")
        # DuckDB reads a copy with one kind of line end, no BOM, and blank lines above the rows.
        self._body = scratch / "body"
        self._has_indented_quotes = False
        csv.field_size_limit(_LINE)
        try:
            self._header = self._find_header()
            self._copy_body()
        except UnicodeDecodeError:
            raise self._not_utf8() from None
        with path.open("rb") as file:
            self.sha256 = hashlib.file_digest(file, "sha256").hexdigest()

    @property
    def has_decimal_commas(self) -> bool:
        """Whether it may: spreadsheets that write them separate cells with semicolons."""
        return self._header is not None and self._header.delimiter == ";"

    def load(self, database: Database) -> None:
        if self._header:
            self._load_csv(database, self._header)
        else:
            self._load_json(database)

    def lines(self, *rows: int) -> list[int]:
        """The lines of the user's file on which these rows start."""
        starts = self._json_lines()
        if self._header:
            starts = (line for line, _ in self._csv_rows(self._header, strict=False))
        found = {row: line for row, line in enumerate(islice(starts, max(rows) + 1)) if row in rows}
        return [found[row] for row in rows]

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.path}: {problem}")

    def _find_header(self) -> _Header | None:
        """None for JSON Lines."""
        with self.path.open(encoding="utf-8-sig") as file:
            top = list(islice(iter(lambda: file.readline(_TITLE_CHARACTERS), ""), _TITLE_LINES))
        start = "".join(top).lstrip()
        if not start:
            raise self.error(f"is empty. {_NEEDS}")
        if "\0" in start[:100]:
            raise self._not_utf8()
        if re.match(r"\[\s*[{\]]", start):
            raise self.error("is a JSON array. Save it as JSON Lines, one object to a line.")
        if re.match(r'{\s*["}]', start):
            return None
        header = max(
            (
                _Header(number, mark, [*map(_field, _split(line, mark))])
                for number, line in enumerate(top, 1)
                for mark in _DELIMITERS
            ),
            key=lambda header: len(set(header.fields) & set(_REQUIRED)),
        )
        missing = [field for field in _REQUIRED if field not in header.fields]
        if missing and any(line.lstrip().startswith("{") for line in top):
            return None
        if len(missing) == len(_REQUIRED):
            raise self.error(f"is neither JSON Lines nor CSV with a header row. {_NEEDS}")
        if missing:
            raise self.error(f"line {header.line} has no column {', '.join(missing)}. {_NEEDS}")
        if twice := [field for field in _FIELDS if header.fields.count(field) > 1]:
            raise self.error(f"line {header.line} has two {twice[0]} columns. Remove one.")
        for number, line in enumerate(top[: header.line - 1], 1):
            if not line.endswith("\n"):
                raise self.error(f"line {number} is too long for a title. Remove it.")
            if sum(map(bool, _split(line, header.delimiter))) >= len(_REQUIRED):
                raise self.error(
                    f"line {number} is a full row above the header, which is on line "
                    f"{header.line}. Move it below the header, or remove it."
                )
        return header

    def _copy_body(self) -> None:
        with (
            self.path.open(encoding="utf-8-sig") as file,
            self._body.open("w", encoding="utf-8", newline="\n") as body,
        ):
            line = 1 + (self._header.line if self._header else 0)
            for _ in range(line - 1):
                file.readline(_LINE)
                body.write("\n")
            while block := file.read(2**16):
                rest = file.readline(_LINE)
                line += block.count("\n")
                if len(rest) == _LINE:
                    raise self._too_long(line)
                line += 1
                block += rest
                self._has_indented_quotes |= '"' in block and '  "' in block
                body.write(block)

    def _too_long(self, line: int) -> UserError:
        return self.error(f"line {line} is over {_LINE:,} characters long. Shorten it.")

    def _not_utf8(self) -> UserError:
        with self.path.open(encoding="utf-8", errors="surrogateescape") as file:
            lines = enumerate(iter(lambda: file.readline(_LINE), ""), 1)
            line = next((n for n, text in lines if re.search("[\udc80-\udcff]", text)), 1)
        return self.error(f"line {line} is not UTF-8 text. Save it as CSV or JSON Lines in UTF-8.")

    def _load_csv(self, database: Database, header: _Header) -> None:
        def read(path: Path, fields: list[str]) -> None:
            columns = {f"c{place}": "VARCHAR" for place in range(len(fields))}
            named = {field: f"c{place}" for place, field in enumerate(fields)}
            cells = (f"{named.get(f, 'NULL::VARCHAR')} AS {f}" for f in (*_FIELDS, "Flaw"))
            database.execute(f"""
                CREATE TABLE cells AS SELECT {", ".join(cells)} FROM read_csv(
                    {path_literal(path)}, columns = {columns}, delim = {literal(header.delimiter)},
                    quote = '"', escape = '"', header = false, auto_detect = false,
                    max_line_size = {5 * _LINE}, buffer_size = {10 * _LINE})""")

        # DuckDB is kept strict, since its lenient modes lose every row after an unclosed quote.
        # It also takes a quote after two spaces for text.
        if not self._has_indented_quotes:
            try:
                return read(self._body, header.fields)
            except duckdb.InvalidInputException:
                pass
        return read(self._square(header), [*header.fields, "Flaw"])

    def _square(self, header: _Header) -> Path:
        """A copy in which every row is as wide as the header, with its flaw in one more cell."""
        width = len(header.fields)
        needed = max(map(header.fields.index, _REQUIRED)) + 1
        path = self._body.with_name("square")
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter=header.delimiter, lineterminator="\n")
            for line, cells in self._csv_rows(header, strict=True):
                if sum(map(len, cells)) >= _LINE:
                    raise self._too_long(line)
                flaw = ""
                if "".join(cells[width:]).strip():
                    flaw = "Put quotes around any value that holds the separator"
                elif len(cells) < needed and "".join(cells).strip():
                    flaw = "Complete or remove it"
                flaw = flaw and f"the header has {width} cells, and this row {len(cells)}. {flaw}"
                writer.writerow([*cells[:width], *[""] * (width - len(cells)), flaw])
        return path

    def _csv_rows(self, header: _Header, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
        with self._body.open(encoding="utf-8", newline="\n") as file:
            rows = csv.reader(
                file, delimiter=header.delimiter, skipinitialspace=True, strict=strict
            )
            line = 1
            try:
                for cells in rows:
                    if cells:
                        yield line, cells
                    line = rows.line_num + 1
            except csv.Error as error:
                if "field limit" in str(error):
                    raise self.error(
                        f"line {line} starts a value of over {_LINE:,} characters. "
                        "Shorten it, or close its quotes."
                    ) from None
                raise self.error(
                    f"line {line} has a quoted value that doesn't end where its cell does. "
                    'Close the quotes, and write any " inside them as "".'
                ) from None

    def _load_json(self, database: Database) -> None:
        database.execute(f"""
            CREATE TABLE objects AS
            SELECT json, if(json_type(json) = 'OBJECT', json_keys(json), NULL) AS keys
            FROM read_ndjson_objects({path_literal(self._body)}, ignore_errors = true)""")
        spellings = defaultdict(list)
        for row in database.rows("SELECT DISTINCT unnest(keys) AS key FROM objects ORDER BY 1"):
            spellings[_field(row["key"])].append(row["key"])
        if spellings and (missing := [field for field in _REQUIRED if field not in spellings]):
            raise self.error(f"no line has the key {', '.join(missing)}. {_NEEDS}")
        if not spellings:
            raise self.error(f"no line is a whole JSON object with keys. {_NEEDS}")
        keys = [key for field in _FIELDS for key in spellings[field]]
        paths = ", ".join(literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
        cells, repeats = [], []
        for field in _FIELDS:
            places = [keys.index(key) + 1 for key in spellings[field]]
            cells.append(f"coalesce({''.join(f'found[{p}], ' for p in places)}NULL) AS {field}")
            if places:
                among = ", ".join(map(literal, spellings[field]))
                repeats.append(
                    f"WHEN len(list_filter(keys, lambda key: key IN ({among}))) > 1 "
                    f"THEN '{field} is given twice. Remove one'"
                )
        database.execute(f"""
            CREATE TABLE cells AS
            SELECT {", ".join(cells)}, CASE
                WHEN keys IS NULL THEN 'it is not one whole JSON object. Mend or remove it'
                WHEN nested THEN 'a field holds a list or an object. Give it one text or number'
                {" ".join(repeats)}
            END AS flaw
            FROM (
                SELECT
                    keys,
                    list_has_any(json_type(json, [{paths}]), ['ARRAY', 'OBJECT']) AS nested,
                    if(nested, NULL, json_extract_string(json, [{paths}])) AS found
                FROM objects
            );
            DROP TABLE objects""")

    def _json_lines(self) -> Iterator[int]:
        with self._body.open("rb") as file:
            yield from (number for number, line in enumerate(file, 1) if line.strip())


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _field(heading: str) -> str:
    """The field that a heading means: "Writer provider" and writerProvider are writer_provider."""
    return re.sub(r"[\W_]+", "", heading.lower()).replace("provider", "_provider")
