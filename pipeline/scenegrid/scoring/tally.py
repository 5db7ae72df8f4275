"""A ledger with its observations counted: the tables that the grid and the snapshot read."""

from scipy.special import stdtrit

from scenegrid.definition import Definition
from scenegrid.ledger.read import Ledger
from scenegrid.project import Project
from scenegrid.scoring.levelling import fit_leniencies


def student_t(degrees: int) -> float:
    """The multiplier of a 95% interval."""
    return float(stdtrit(degrees, 0.975))


class Tally(Ledger):
    """Adds the tables of observations.sql and cells.sql."""

    def __init__(self, project: Project, definition: Definition) -> None:
        super().__init__(project, definition)
        self.definition = definition
        self.script(__package__, "observations.sql")
        beats = self.value("SELECT count(DISTINCT beat) FROM works")
        quantiles = ((degrees, student_t(degrees)) for degrees in range(1, beats))
        self.put("student", {"degrees": "INTEGER", "t": "DOUBLE"}, quantiles)
        self.score_after(self.value("SELECT coalesce(max(step), 0) FROM steps"))

    def score_after(self, step: int) -> None:
        """Make the cells and ranks of the grid as it stood after that run or import."""
        self.execute(f"SET VARIABLE step = {step}")
        fit_leniencies(self)
        self.script(__package__, "cells.sql")
