"""Imports of a chosen size."""

import json

from tests.support.audits import report


def import_body(reports=1, size=0):
    """The request, padded with spaces to `size` bytes."""
    found = [report(f"Flaw {number}", path=f"src/m{number}.py") for number in range(reports)]
    body = {"profile": "security", "files": [{"model_code": "tool", "model_name": "Tool", "reports": found}]}
    return json.dumps(body).encode().ljust(size)


def semgrep_log(results=1, message="A flaw"):
    extra = {"message": message, "severity": "ERROR"}
    found = [{"check_id": "rule", "path": f"m{n}.py", "start": {"line": 1}, "extra": extra} for n in range(results)]
    return json.dumps({"results": found, "errors": []})
