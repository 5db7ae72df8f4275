"""Each judge's leniency: the least-squares fit of rating = passage + leniency[judge]."""

from itertools import groupby
from operator import itemgetter

import numpy as np

from scenegrid.ledger.database import Database, Row

# Passages that share a panel enter the fit alike, so their count and total are all that it needs.
_PANELS = """
    SELECT source_id, place, panel, count(*) AS passages, sum(total)::DOUBLE AS total
    FROM (
        SELECT source_id, place, list_sort(list(judge_id)) AS panel, sum(score) AS total
        FROM counted WHERE judge_id IS NOT NULL GROUP BY source_id, place, passage_id
    ) GROUP BY ALL ORDER BY ALL"""
_JUDGES = """
    SELECT judge_id, place, sum(score)::DOUBLE AS total
    FROM counted WHERE judge_id IS NOT NULL GROUP BY ALL"""


def fit_leniencies(database: Database) -> None:
    """Make the tables `leniencies` and `unlevelled`, fitting each source and axis apart."""
    totals = {(row["judge_id"], row["place"]): row["total"] for row in database.rows(_JUDGES)}
    leniencies, unlevelled = [], []
    for (source, place), rows in groupby(database.rows(_PANELS), itemgetter("source_id", "place")):
        panels = list(rows)
        judges = sorted({judge for row in panels for judge in row["panel"]})
        fitted = _fit(judges, [totals[judge, place] for judge in judges], panels)
        if fitted is None:
            unlevelled.append((source, place))
        else:
            leniencies += [(j, place, f"{x:.9f}") for j, x in zip(judges, fitted, strict=True)]
    columns = {"judge_id": "INTEGER", "place": "SMALLINT", "leniency": "DECIMAL(15, 9)"}
    database.put("leniencies", columns, leniencies)
    database.put("unlevelled", {"source_id": "INTEGER", "place": "SMALLINT"}, unlevelled)


def _fit(judges: list[int], totals: list[float], panels: list[Row]) -> list[float] | None:
    """Solve the normal equations that remain once each passage's own term is eliminated."""
    overlap, excess = np.zeros((len(judges), len(judges))), np.array(totals)
    for row in panels:
        seats = np.searchsorted(judges, np.array(row["panel"]))
        overlap[seats, seats] += row["passages"]
        overlap[np.ix_(seats, seats)] -= row["passages"] / len(seats)
        excess[seats] -= row["total"] / len(seats)
    # The shortest solution is the one that averages zero. Each further loss of rank is a group of
    # judges that shares no passage with the rest.
    leniency, _, rank, _ = np.linalg.lstsq(overlap, excess, rcond=1e-11)
    return [float(x) for x in leniency] if rank == len(judges) - 1 else None
