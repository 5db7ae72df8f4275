"""The slope of ratings on length, with writer and beat held fixed."""

import numpy as np

from scenegrid.ledger.database import Database
from scenegrid.scoring.grid import Estimate
from scenegrid.scoring.least_squares import Table
from scenegrid.scoring.steps import student_t

_LEAST_BEATS = 3
_LEAST_SPARE_POINTS = 5

_POINTS = """
    SELECT
        dense_rank() OVER (ORDER BY beat) - 1, dense_rank() OVER (ORDER BY writer_id) - 1,
        words / 100, rating
    FROM all_passages JOIN (
        SELECT passage_id, large_total(levelled * levelled_n) / sum(levelled_n) AS rating
        FROM passage_figures WHERE levelled_n > 0 AND NOT declined GROUP BY ALL
    ) USING (passage_id)
    WHERE section_id = ? AND words IS NOT NULL AND NOT variant ORDER BY passage_id"""


def length_slope(database: Database, section_id: int) -> Estimate | None:
    """Points of mean levelled rating for each 100 words, with errors clustered by beat."""
    beat, writer, x, y = map(
        np.asarray, database.execute(_POINTS, section_id).fetchnumpy().values()
    )
    count, beats, writers = len(x), len(np.bincount(beat)), len(np.bincount(writer))
    if beats < _LEAST_BEATS or count - writers - beats < _LEAST_SPARE_POINTS:
        return None
    table = Table(beat, writer)
    (_, x), (_, y) = table.fit(x), table.fit(y)
    spread, joint = np.bincount(beat, x * x), np.bincount(beat, x * y)
    # Where all the variation sits in a beat or two, the clustered error would come out near zero.
    if (spread > 1e-6).sum() < _LEAST_BEATS:
        return None
    value = joint.sum() / spread.sum()
    correction = beats / (beats - 1) * (count - 1) / (count - writers)
    error = np.sqrt(correction * ((joint - value * spread) ** 2).sum()) / spread.sum()
    margin = student_t(beats - 1) * error
    return Estimate(value=value, low=value - margin, high=value + margin)
