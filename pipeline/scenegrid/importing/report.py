"""What an import took, what it skipped, and what scoring will drop."""

from collections.abc import Iterator
from dataclasses import dataclass

from scenegrid.importing.sheet import quoted
from scenegrid.ledger.database import Database

_MOST_LISTED = 20


@dataclass(frozen=True)
class Invalid:
    rows: int
    first: str
    """The first one's line and cause."""


@dataclass(frozen=True)
class Report:
    run: str | None
    """The import's id, or None if it brought nothing new and so wrote nothing."""
    source: str
    observations: int
    writers: int
    judges: int
    known: int
    """Observations that an earlier import of the source holds too."""
    repeated_rows: int
    own_provider: int
    superseded: int
    """Observations of a version that is not its writer's newest in the file."""
    empty: int
    withheld: int
    """Adult passages whose text was left out."""
    unmapped: dict[str, int]
    unused_mappings: list[str]
    invalid: Invalid | None

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        ratings, source = _count(self.observations, "rating"), quoted(self.source)
        if self.run:
            yield (
                f"Imported {ratings} of {_count(self.writers, 'writer')} by "
                f"{_count(self.judges, 'judge')} as source {source}."
            )
        else:
            yield f"Nothing new, so nothing written: {source} already has this file's {ratings}."
        if self.run and self.known:
            yield f"Counted once: {_count(self.known, 'rating')} that an earlier import holds too."
        if self.repeated_rows:
            yield f"Counted once: {_count(self.repeated_rows, 'repeated row')}."
        if self.unmapped:
            axes = listed([f"{quoted(name)} ({rows:,})" for name, rows in self.unmapped.items()])
            rows = _count(sum(self.unmapped.values()), "row")
            yield f"Skipped {rows} on axes that are neither ours nor mapped with --axis: {axes}."
        if self.unused_mappings:
            names = listed(list(map(quoted, self.unused_mappings)))
            yield f"No row has this axis, which --axis names: {names}."
        if self.empty:
            yield f"Skipped {_count(self.empty, 'row')} with an empty score."
        if self.invalid:
            rows = _count(self.invalid.rows, "invalid row")
            yield f"Skipped {rows}. The first is on {self.invalid.first}"
        if self.run and self.withheld:
            passages = _count(self.withheld, "adult passage")
            yield f"Left out the text of {passages}: it must not enter git."
        if self.own_provider:
            own = _count(self.own_provider, "rating")
            yield f"Scoring will drop {own} by a judge from the writer's own provider."
        if self.superseded:
            older = _count(self.superseded, "rating")
            yield f"The grid shows each writer's newest version, and so not {older} of older ones."
        if self.run:
            yield f"The import's id, for `scenegrid retract`, is {self.run}"


def tally(database: Database, run: str, invalid: Invalid | None) -> Report:
    (counts,) = database.rows("""
        SELECT
            (SELECT source FROM terms) AS source,
            sum(len(scores)) AS observations,
            count(DISTINCT model) AS writers,
            count(DISTINCT judge) AS judges,
            (SELECT count(*) FROM repeated) AS known,
            sum(rows - len(scores)) AS repeated_rows,
            sum(if(provider = judge_provider, len(scores), 0)) AS own_provider,
            sum(if(newer_versions > 0, len(scores), 0)) AS superseded,
            (SELECT count(*) FROM rows WHERE outcome = 'empty') AS empty,
            (SELECT count(*) FROM texts WHERE withheld) AS withheld,
            (
                SELECT coalesce(list(theirs ORDER BY theirs), []) FROM mapped_axes
                ANTI JOIN their_axes ON axis_key(theirs) = axis_key(typed)
            ) AS unused_mappings
        FROM ratings JOIN version_times USING (model, version)""")
    is_new = counts["known"] < counts["observations"]
    return Report(
        run=run if is_new else None, unmapped=unmapped_axes(database), invalid=invalid, **counts
    )


def unmapped_axes(database: Database) -> dict[str, int]:
    """How many rows each has, the commonest first."""
    rows = database.rows("""
        SELECT their_axis, count(*) AS rows FROM rows WHERE outcome = 'unmapped'
        GROUP BY 1 ORDER BY 2 DESC, 1""")
    return {row["their_axis"]: row["rows"] for row in rows}


def listed(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
