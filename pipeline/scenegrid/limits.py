"""Stated limits, each far above real use."""

REPLY_BYTES = 2_000_000
PASSAGE_CHARACTERS = 20_000
FIELD_CHARACTERS = 20_000
NAME_CHARACTERS = 200
DEFINITION_FILE_BYTES = 5_000_000
LEDGER_LINE_BYTES = 8_000_000
LEDGER_FILE_BYTES = 20_000_000
TRIES = 3
"""After this many bad replies, across runs, an item is given up."""
