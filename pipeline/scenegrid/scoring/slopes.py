"""The slope of ratings on length, with writer and beat held fixed."""

import numpy as np
from numpy.typing import NDArray

from scenegrid.ledger.database import Database
from scenegrid.scoring.grid import Estimate
from scenegrid.scoring.steps import student_t

_LEAST_BEATS = 3
_LEAST_SPARE_POINTS = 5
_MOST_SWEEPS = 1000

_Floats = NDArray[np.float64]
_Groups = NDArray[np.intp]


def length_slope(database: Database, section_id: int) -> Estimate | None:
    """Least squares over `length_points`, clustered by beat."""
    sums = database.execute(f"""
        SELECT
            dense_rank() OVER (ORDER BY writer_id) - 1 AS writer,
            dense_rank() OVER (ORDER BY beat) - 1 AS beat_number,
            count(*)::DOUBLE AS n, large_total(x) AS x, large_total(y) AS y,
            large_total(x * x) AS xx, large_total(x * y) AS xy
        FROM length_points WHERE section_id = {section_id}
        GROUP BY writer_id, beat ORDER BY 1, 2""").fetchnumpy()
    writer, beat, n, x, y, xx, xy = map(np.asarray, sums.values())
    count, writers, beats = n.sum(), len(np.unique(writer)), len(np.unique(beat))
    if beats < _LEAST_BEATS or count - writers - beats < _LEAST_SPARE_POINTS:
        return None
    usual_x, usual_y = _usual(x, n, writer, beat), _usual(y, n, writer, beat)
    spread = np.bincount(beat, xx - 2 * usual_x * x + n * usual_x**2)
    joint = np.bincount(beat, xy - usual_y * x - usual_x * y + n * usual_x * usual_y)
    # Where all the variation sits in a beat or two, the clustered error would come out near zero.
    if (spread > 1e-6).sum() < _LEAST_BEATS:
        return None
    value = joint.sum() / spread.sum()
    correction = beats / (beats - 1) * (count - 1) / (count - writers)
    error = np.sqrt(correction * ((joint - value * spread) ** 2).sum()) / spread.sum()
    margin = student_t(beats - 1) * error
    return Estimate(value=value, low=value - margin, high=value + margin)


def _usual(sums: _Floats, n: _Floats, writer: _Groups, beat: _Groups) -> _Floats:
    """The fit of writer + beat to each group's mean, by taking out each in turn."""
    fitted = np.zeros(len(sums))
    for _ in range(_MOST_SWEEPS):
        before = fitted
        for group in (writer, beat):
            fitted = fitted + (np.bincount(group, sums - n * fitted) / np.bincount(group, n))[group]
        if np.abs(fitted - before).max() < 1e-10:
            break
    return fitted
