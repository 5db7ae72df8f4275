"""The only state: append-only JSON Lines in data/ledger/."""
