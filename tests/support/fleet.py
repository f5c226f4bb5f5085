"""Describing repositories to a daemon, and planning campaigns on them by hand."""

from tests.support.audits import Audit, planned, snapshot


def repo_table(project, url, rest=""):
    return f'[[repo]]\nproject = "{project.selector}"\nurl = "{url}"\n{rest}\n'


def detached(project, user, paths=("app.py",), *, model="test/reviewer", commit=None, estimate_usd=1, **plan):
    """A campaign on the user's last commit, with a slice for each path."""
    blobs = user.git("rev-parse", *(f"HEAD:{path}" for path in paths)).split()
    slices = [planned(model, {path: blob}, estimate_usd=estimate_usd) for path, blob in zip(paths, blobs, strict=True)]
    return Audit(project, snapshot(*slices, commit=commit or user.git("rev-parse", "HEAD")), detached=True, **plan)
