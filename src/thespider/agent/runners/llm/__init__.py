"""Language models as runners: a `ModelRunner`, and a driver for an API, a coding agent (a preset) or a command."""
