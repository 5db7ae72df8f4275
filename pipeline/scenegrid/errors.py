"""The errors that a user can cause, and the exit code of each."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    BAD_INPUT = 1
    USAGE = 2
    BAD_LEDGER = 3
    INCOMPLETE = 4
    BUSY = 5
    WITHHELD = 6


class UserError(Exception):
    """Shown without a traceback: one or two lines that say what to do."""

    exit_code = Exit.BAD_INPUT


class LedgerError(UserError):
    exit_code = Exit.BAD_LEDGER


class BusyError(UserError):
    exit_code = Exit.BUSY


class WithheldError(UserError):
    """A guard kept something from being published or merged."""

    exit_code = Exit.WITHHELD
