"""Writing findings as SARIF, CSV, Markdown and packets."""
