"""Scanners as runners: the three that ship with us, and any command that prints SARIF.

To add one, write a class that implements `base.Tool` (`zizmor.py` is a short example), describe its rules in
`rules/NAME.toml`, and list it in `registry.py`.
"""
