"""What commands print: tables, summaries and JSON documents."""
