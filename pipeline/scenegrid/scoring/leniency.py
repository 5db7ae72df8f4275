"""The least-squares fit of rating = passage + leniency[judge], on one axis of one section."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import cg, splu

Floats = NDArray[np.float64]
Ids = NDArray[np.intp]

# Factorising is exact and quick, unless very many judges overlap at random. Those are just the
# panels on which conjugate gradients converge at once.
_MANY_JUDGES = 500
_MOST_ITERATIONS = 100


class Ratings(NamedTuple):
    passage: Ids
    judge: Ids
    writer: Ids
    beat: Ids
    score: Floats

    def where(self, wanted: NDArray[np.bool_]) -> "Ratings":
        return Ratings._make(column[wanted] for column in self)


def numbered(*columns: Ids) -> Ids:
    """A number from 0 for each distinct combination of the columns' values."""
    combined = np.ravel_multi_index(columns, [column.max() + 1 for column in columns])
    return np.unique(combined, return_inverse=True)[1]


@dataclass(frozen=True)
class Fit:
    judges: Ids
    leniency: Floats
    shares: Floats
    """Each judge's share of the ratings, over which the leniencies average zero."""
    noise: float
    """The variance of a rating about the fit."""
    taste: float
    """The variance of a judge's liking for one writer, beyond its leniency."""
    solve: Callable[[Floats], Floats]

    @classmethod
    def of(cls, ratings: Ratings) -> Self | None:
        """Of the largest group of judges that share passages, if it gave over two thirds."""
        if not len(ratings.score):
            return None
        judges, judge = np.unique(ratings.judge, return_inverse=True)
        passage = numbered(ratings.passage)
        panel, counts = np.bincount(passage), np.bincount(judge).astype(float)
        seats = sparse.csr_array((np.ones(len(judge)), (passage, judge)))
        overlap = seats.T @ sparse.diags_array(1 / panel) @ seats
        groups, group = connected_components(overlap, directed=False)
        if groups > 1:
            inside = group[judge] == np.bincount(group[judge]).argmax()
            return cls.of(ratings.where(inside)) if 3 * inside.sum() > 2 * len(inside) else None

        def about_passage(values: Floats) -> Floats:
            return values - (np.bincount(passage, values) / panel)[passage]

        # The normal equations that remain once each passage's own term is eliminated.
        excess = np.bincount(judge, about_passage(ratings.score)).astype(np.float64)
        solve = _solver(sparse.csc_array(sparse.diags_array(counts) - overlap))
        leniency = solve(excess[:, None])[:, 0]
        shares = counts / counts.sum()
        leniency -= shares @ leniency
        residuals = about_passage(ratings.score - leniency[judge])
        spare = len(judge) - len(panel) - len(judges) + 1
        # With no rating to spare, nothing shows how well the judges agree.
        noise = residuals @ residuals / spare if spare else ratings.score.var()
        k = panel[passage]
        # A residual from the mean of k ratings has lost a kth of its variance.
        restored = residuals[k > 1] * np.sqrt(k[k > 1] / (k[k > 1] - 1))
        taste = _taste(ratings.where(k > 1), restored) if spare else 0
        return cls(judges, leniency, shares, float(noise), taste, solve)

    def covariance(self, weights: Floats) -> Floats:
        """Of the weighted sums of leniencies, one for each row, that levelling takes away."""
        contrasts = weights - np.outer(weights.sum(axis=1), self.shares)
        return np.asarray(self.noise * contrasts @ self.solve(contrasts.T))


def _taste(ratings: Ratings, residuals: Floats) -> float:
    """The covariance of a judge's residuals for one writer on different beats."""
    seat = numbered(ratings.writer, ratings.judge)
    sitting = numbered(seat, ratings.beat)
    means = np.bincount(sitting, residuals) / np.bincount(sitting)
    seat_of = np.empty(len(means), np.intp)
    seat_of[sitting] = seat
    beats, sums = np.bincount(seat_of), np.bincount(seat_of, means)
    pairs = beats @ (beats - 1)
    # Fitting the leniencies has taken up some of the writers' differences.
    free = len(beats) - len(np.unique(ratings.writer))
    left = free - len(np.unique(ratings.judge)) + 1
    if not pairs or left <= 0:
        return 0
    return max(float(sums @ sums - means @ means) / pairs * free / left, 0)


def _solver(equations: sparse.csc_array) -> Callable[[Floats], Floats]:
    """Solves for columns that each add up to zero. A solution is unique but for a constant."""
    size = equations.shape[0]

    def solve(columns: Floats) -> Floats:
        if size > _MANY_JUDGES:
            scaling, found = sparse.diags_array(1 / equations.diagonal()), []
            for column in columns.T:
                solution, unfinished = cg(
                    equations, column, rtol=1e-11, atol=1e-12, maxiter=_MOST_ITERATIONS, M=scaling
                )
                if unfinished:
                    break
                found.append(solution)
            else:
                return np.column_stack(found)
        pinned = equations + sparse.csc_array(([1.0], ([0], [0])), equations.shape)
        return splu(pinned, permc_spec="MMD_AT_PLUS_A").solve(columns)

    return solve
