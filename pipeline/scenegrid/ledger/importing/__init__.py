"""Ratings made elsewhere: from a CSV or JSON Lines file into the ledger, all or nothing."""

from scenegrid.ledger.importing.ratings import import_ratings
from scenegrid.ledger.importing.report import Report
from scenegrid.ledger.importing.terms import Terms

__all__ = ["Report", "Terms", "import_ratings"]
