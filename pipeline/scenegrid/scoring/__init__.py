"""From the ledger to the snapshot, in DuckDB."""
