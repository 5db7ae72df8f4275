"""Ratings made elsewhere: from a CSV or JSON Lines file into the ledger, all or nothing."""

from scenegrid.importing.ratings import import_ratings
from scenegrid.importing.report import Report
from scenegrid.importing.terms import Terms

__all__ = ["Report", "Terms", "import_ratings"]
