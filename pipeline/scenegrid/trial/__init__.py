"""A private trial: one model placed against a benchmark, in a ledger of its own."""
