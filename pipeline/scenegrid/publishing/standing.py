"""One state of a benchmark's grid, and how another differs from it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from scenegrid.definition import load_definition
from scenegrid.project import Project
from scenegrid.publishing.report import Section
from scenegrid.scoring.assemble import grid_of
from scenegrid.scoring.grid import Cell, Grid
from scenegrid.scoring.tally import Tally

_OBSERVATIONS = """
    SELECT source, model, version, beat, run, count(*) AS n
    FROM counted
    JOIN writers USING (writer_id)
    JOIN steps USING (step)
    JOIN works ON works.rowid = passage_id
    GROUP BY ALL"""


@dataclass(frozen=True)
class Standing:
    grid: Grid
    observations: Counter[tuple[str, ...]]
    """By source, model, version, beat and run."""

    @classmethod
    def of(cls, project: Project) -> Self:
        tally = Tally(project, load_definition(project))
        rows = tally.connection.execute(_OBSERVATIONS).fetchall()
        return cls(grid_of(tally), Counter({row[:-1]: row[-1] for row in rows}))


def grid_changes(before: Standing, after: Standing) -> list[Section]:
    then, now = _cells(before.grid), _cells(after.grid)
    pairs = {name: (then.get(name), now.get(name)) for name in now | then}
    largest_first = sorted(pairs, key=lambda name: -_distance(*pairs[name]))
    scores = {name: tuple(map(_score, pairs[name])) for name in largest_first}
    ranks = {name: tuple(map(_rank, pair)) for name, pair in pairs.items()}
    versions = {w.model: w.version for w in before.grid.writers if w.version and not w.source}
    aliases = {
        writer.model: (versions[writer.model], writer.version)
        for writer in after.grid.writers
        if writer.model in versions and writer.version and not writer.source
    }
    simulated = " (simulated data)" if after.grid.simulated else ""
    return [
        Section(f"Observations{simulated}", _observation_changes(before, after)),
        Section(f"Aliases that changed{simulated}", _moves(aliases)),
        Section(f"Ranks that move{simulated}", _moves(ranks)),
        Section(f"Cells that move{simulated}", _moves(scores)),
    ]


def _observation_changes(before: Standing, after: Standing) -> list[str]:
    retired = before.observations - after.observations
    added = after.observations - before.observations
    if not retired and not added:
        return []
    by_beat: Counter[str] = Counter()
    for (source, _, _, beat, _), count in sorted(retired.items()):
        by_beat[_labelled(beat, source)] += count
    return [
        f"{before.grid.observations:,} -> {after.grid.observations:,}: "
        f"{retired.total():,} retired, {added.total():,} added.",
        *(f"{beat}: {count:,} retired" for beat, count in by_beat.most_common()),
    ]


def _labelled(name: str, source: str | None) -> str:
    return f"{name} ({source})" if source else name


def _cells(grid: Grid) -> dict[str, Cell]:
    return {f"{_labelled(cell.model, cell.source)}, {cell.axis}": cell for cell in grid.cells}


def _distance(before: Cell | None, after: Cell | None) -> float:
    return abs(after.score - before.score) if before and after else float("inf")


def _score(cell: Cell | None) -> str:
    if cell is None:
        return "not measured"
    return f"{cell.score:.2f} (n={cell.n}{', provisional' if cell.provisional else ''})"


def _rank(cell: Cell | None) -> str:
    if cell is None or cell.rank_best is None:
        return "unranked"
    return "-".join(map(str, dict.fromkeys((cell.rank_best, cell.rank_worst))))


def _moves(pairs: Mapping[str, tuple[str, ...]]) -> list[str]:
    return [f"{name}: {then} -> {now}" for name, (then, now) in pairs.items() if then != now]
