"""What the ledger's commands share."""
