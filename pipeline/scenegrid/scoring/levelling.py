"""Each judge's leniency, and how much the choice of judges leaves uncertain."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean, pvariance

import numpy as np

from scenegrid.ledger.database import step
from scenegrid.ledger.read import Ledger
from scenegrid.scoring.leniency import Fit, Floats, Ids, Ratings, numbered

# In a fixed order, since sums of floats depend on it.
_RATINGS = """
    SELECT
        passage_id, judge_id, writer_id, beat_id, score::DOUBLE, axis_id, variant, bridging
    FROM observations
    JOIN (SELECT *, dense_rank() OVER (ORDER BY beat)::INTEGER AS beat_id FROM all_passages)
        USING (passage_id)
    WHERE judge_id IS NOT NULL AND observations.section_id = ?
    ORDER BY axis_id, passage_id, judge_id"""


@dataclass(frozen=True)
class _Levels:
    """The fits of one section's axes, and every leniency that follows from them."""

    fits: dict[int, Fit]
    leniencies: dict[int, dict[int, float]]
    """By axis and judge. A judge left outside a fit takes its mean on the axes where it is in."""
    borrowing_variance: float

    @classmethod
    def of(cls, ratings: dict[int, Ratings]) -> "_Levels":
        fits = {axis: fit for axis, rated in ratings.items() if (fit := Fit.of(rated))}
        by_judge: defaultdict[int, dict[int, float]] = defaultdict(dict)
        for axis, fit in fits.items():
            for judge, leniency in zip(fit.judges.tolist(), fit.leniency.tolist(), strict=True):
                by_judge[judge][axis] = leniency
        leniencies = {
            axis: {
                judge: own[axis] if axis in own else fmean(own.values())
                for judge in np.unique(rated.judge).tolist()
                if (own := by_judge.get(judge))
            }
            for axis, rated in ratings.items()
        }
        borrowed = sum(map(len, leniencies.values())) > sum(map(len, by_judge.values()))
        spreads = [pvariance(own.values()) for own in by_judge.values()] if borrowed else [0]
        return cls(fits, leniencies, fmean(spreads))

    def variances(self, axis: int, ratings: Ratings) -> tuple[Ids, Floats]:
        """The writers, and a matrix of variances: of figures on its diagonal, of gaps off it."""
        ratings = ratings.where(np.isin(ratings.judge, list(self.leniencies[axis])))
        if not len(ratings.score):
            return ratings.writer, np.zeros((0, 0))
        writers, writer = np.unique(ratings.writer, return_inverse=True)
        judges, judge = np.unique(ratings.judge, return_inverse=True)
        passage = numbered(ratings.passage)
        weights = np.zeros((len(writers), len(judges)))
        np.add.at(weights, (writer, judge), 1 / np.bincount(passage)[passage])
        weights /= weights.sum(axis=1, keepdims=True)
        fit = self.fits.get(axis)
        fitted = np.isin(judges, fit.judges if fit else [])
        covariance = self.borrowing_variance * weights[:, ~fitted] @ weights[:, ~fitted].T
        if fit:
            # With k equal judges on a panel of J, the sum of squares is 1/k - 1/J.
            unmet = weights - np.bincount(judge) / len(judge)
            covariance += fit.covariance(weights[:, fitted])
            covariance += np.diag(fit.taste * (unmet**2).sum(axis=1))
        own = covariance.diagonal()
        return writers, np.maximum(own[:, None] + own - 2 * covariance + np.diag(own), 0)


@step(makes="leniencies, levelling_errors", reads="observations, all_passages, axes")
def level(ledger: Ledger) -> None:
    """Ordinary rows are levelled by themselves, so that no variant moves them."""
    ledger.execute("""
        CREATE TABLE levelling_errors (
            axis_id SMALLINT, writer_id INTEGER, other_id INTEGER, variance DOUBLE)""")
    craft = {row["axis_id"] for row in ledger.rows("FROM axes WHERE craft")}
    leniencies, errors = [], []
    for section in ledger.rows("SELECT DISTINCT section_id FROM all_passages ORDER BY ALL"):
        columns = ledger.execute(_RATINGS, section["section_id"]).fetchnumpy()
        *rated, axes, variant, bridging = map(np.asarray, columns.values())
        ratings, numbers = Ratings(*rated), np.unique(axes).tolist()
        ordinary = {a: ratings.where((axes == a) & ~variant & ~bridging) for a in numbers}
        levels = _Levels.of(ordinary)
        for axis in numbers:
            leniencies += [(j, axis, x, False) for j, x in levels.leniencies[axis].items()]
            writers, variances = levels.variances(axis, ordinary[axis])
            wanted = np.eye(len(writers), dtype=bool) | (axis in craft)
            errors.append(_rows(axis, writers, variances, wanted))
        if variant.any():
            everyone = {axis: ratings.where(axes == axis) for axis in numbers}
            wider = _Levels.of(everyone)
            for axis in numbers:
                known, more = levels.leniencies[axis], wider.leniencies[axis]
                shift = fmean([known[j] - more[j] for j in known if j in more] or [0])
                leniencies += [
                    (j, axis, x + shift, True) for j, x in more.items() if j not in known
                ]
                writers, variances = wider.variances(axis, everyone[axis])
                is_variant = np.isin(writers, ratings.writer[variant])
                errors.append(_rows(axis, writers, variances, is_variant[:, None] | is_variant))
    ledger.put(
        "leniencies",
        "judge_id INTEGER, axis_id SMALLINT, leniency DECIMAL(15,9), for_variants BOOLEAN",
        ((judge, axis, f"{value:.9f}", flag) for judge, axis, value, flag in leniencies),
    )
    if errors:
        ledger.connection.register("error_rows", np.concatenate(errors, axis=1))
        ledger.execute("INSERT INTO levelling_errors FROM error_rows; DROP VIEW error_rows")


def _rows(axis: int, writers: Ids, variances: Floats, wanted: np.ndarray) -> Floats:
    one, other = np.nonzero(wanted)
    columns = np.full(len(one), axis), writers[one], writers[other], variances[one, other].round(9)
    return np.array(columns, dtype=float)
