"""Ratings made elsewhere: from a CSV or JSON Lines file into the ledger, all or nothing."""

from scenegrid.importing.ratings import import_ratings
from scenegrid.importing.rows import Terms

__all__ = ["Terms", "import_ratings"]
