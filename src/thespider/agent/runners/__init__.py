"""What reviews code. `base.Runner` is the interface, `llm/` and `scanners/` implement it, and `registry` chooses."""
