"""Withdrawing a run, an import, a judge or a model version, by appending one record."""

import difflib

from scenegrid import limits
from scenegrid.definition import load_definition
from scenegrid.errors import UserError
from scenegrid.ledger.append import Appender, exclusive, new_run_id, utc_now
from scenegrid.ledger.read import Ledger
from scenegrid.ledger.records import Retraction, Target
from scenegrid.project import Project

# The names that each kind of target can have, with the records that still stand under each.
_CANDIDATES = """
    SELECT name, version, count(*) AS records, max(time) AS newest
    FROM retractable WHERE target = ?
    GROUP BY ALL ORDER BY newest DESC, name, version"""


def retract(project: Project, target: Target, name: str, version: str | None, reason: str) -> int:
    """The number of records withdrawn. Raises UserError if there would be none."""
    reason = " ".join(reason.encode(errors="replace").decode().split())
    if not 0 < len(reason) <= limits.FIELD_CHARACTERS:
        raise UserError(f"Give a reason of 1 to {limits.FIELD_CHARACTERS:,} characters.")
    definition = load_definition(project)
    with exclusive(project):
        ledger = Ledger(project, definition)
        candidates = ledger.rows(_CANDIDATES, target)
        named = [row for row in candidates if row["name"] == name]
        if not named:
            raise _no_such(target, name, [row["name"] for row in candidates])
        matching = [row for row in named if version in (None, row["version"])]
        if not matching:
            raise _no_such(f"version of {name}", str(version), [row["version"] for row in named])
        # It withdraws what came before it, even if that was dated by a clock that ran ahead.
        now = max(utc_now(), *(row["newest"] for row in matching))
        with Appender(project.ledger, new_run_id("retraction", now)) as log:
            log.append(
                Retraction(
                    run=log.run, time=now, target=target, name=name, version=version, reason=reason
                )
            )
    return sum(row["records"] for row in matching)


def _no_such(noun: str, name: str, known: list[str | None]) -> UserError:
    names = list(dict.fromkeys(filter(None, known)))
    choices = list(dict.fromkeys(difflib.get_close_matches(name, names, cutoff=0.9) + names))[:5]
    hint = f"Choose from {', '.join(choices)}." if choices else "There is none to retract."
    return UserError(f'No {noun} "{name}" has records that stand. {hint}')
