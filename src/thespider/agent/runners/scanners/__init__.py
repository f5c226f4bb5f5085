"""Scanners as runners: those that ship with us, and any command that prints SARIF.

To add one, write a class that implements `base.Tool` (`zizmor.py` is a short example), describe its rules in
`rules/NAME.toml`, and list it in `scanners/registry.py`. If it has suppression comments or a settings file, name them
in `refine/patch_checks.py`, so that no fix can silence it.
"""
