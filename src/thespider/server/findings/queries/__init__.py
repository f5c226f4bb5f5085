"""Reading findings: filters, lists, details and the export."""
