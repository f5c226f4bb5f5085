"""Planning, starting, resuming and waiting for an audit."""
