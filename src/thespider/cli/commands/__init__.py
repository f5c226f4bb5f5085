"""The commands, by subject. `cli/app.py` lists them. Heavy imports belong inside functions."""
