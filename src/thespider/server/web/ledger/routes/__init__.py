"""The routes of the ledger's pages."""
