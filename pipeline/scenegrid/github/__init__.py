"""What the workflows do: deliver the ledger, report, gate, publish and preview."""
