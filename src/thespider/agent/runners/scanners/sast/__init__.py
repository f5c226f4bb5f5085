"""The `sast` scanner: our rules on Semgrep's engine, with flows joined across functions over the code map.

`rules/README.md` says how to write a rule.
"""
