"""The background process that turns the reports of ended slices into findings, and ends campaigns."""
