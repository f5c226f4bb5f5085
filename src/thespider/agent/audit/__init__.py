"""Planning, starting, resuming and waiting for an audit. Start with `service.py`."""
