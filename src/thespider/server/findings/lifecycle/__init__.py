"""The rules that close, reopen and accept findings when a campaign ends. `rules.py` lists them."""
