"""A report reaches a finding in a file that it does not cite, through the rest of its route."""

import pytest

from tests.support.audits import planned
from tests.support.findings import flaw

HANDLER = {"role": "handler", "path": "app.py", "blob": "blob-1", "line": 1, "end_line": 30}
IN_HANDLER = flaw("A route lacks the sign-in check", cwe="CWE-306")
AT_REGISTRATION = flaw(
    "Anyone may purge", cwe="CWE-862", path="urls.py", blob="blob-2", anchor="url-1", route_parts=[HANDLER]
)


@pytest.mark.parametrize("reports", [(IN_HANDLER, AT_REGISTRATION), (AT_REGISTRATION, IN_HANDLER)])
def test_a_registration_and_its_handler_are_one_finding_whichever_comes_first(findings, reports):
    files = {"app.py": "blob-1", "urls.py": "blob-2"}
    for name, report in zip("ab", reports, strict=True):
        findings.scan(report, slices=[planned(f"model-{name}", files)])
    [finding] = findings.list()
    assert sorted(finding["models"]) == ["model-a", "model-b"]
