"""The JSON of gitleaks and of osv-scanner."""

import json

import pytest

from thespider.formats.importers.read import InvalidFile, read_import
from thespider.formats.secrets.credentials import hash_credential

SECRET = "tr0ub4dor-and-3"
LEAK = {
    "RuleID": "generic-api-key",
    "Description": "Found a key.",
    "StartLine": 3,
    "EndLine": 3,
    "Match": f'connect("{SECRET}")',
    "Secret": SECRET,
    "Line": f'client = connect("{SECRET}")',
    "Message": f"Add {SECRET}",
    "File": "/work/app/config.py",
    "Commit": "ab12" * 10,
    "Fingerprint": "config.py:generic-api-key:3",
}
ADVISORY = {
    "id": "GHSA-2222-3333-4444",
    "aliases": ["CVE-2026-0001"],
    "summary": "Command injection",
    "database_specific": {"cwe_ids": ["CWE-77"], "severity": "LOW"},
    "affected": [
        {"package": {"name": "leftish"}, "ranges": [{"type": "SEMVER", "events": [{"fixed": "1.3.0"}]}]},
        {"package": {"name": "other"}, "ranges": [{"type": "SEMVER", "events": [{"fixed": "9.0.0"}]}]},
    ],
}


def read(document, encoding="utf-8"):
    return read_import(json.dumps(document).encode(encoding), None, "/work/app")


def osv_log(**entry):
    packages = [{"package": {"name": "leftish", "version": "1.2.0"}, **entry}]
    return {"results": [{"source": {"path": "/work/app/web/yarn.lock"}, "packages": packages}]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_leak_keeps_its_place_and_commit_and_loses_its_value(encoding):
    imported = read([LEAK], encoding)
    [report] = imported.reports
    [cited] = report.files
    assert (cited.path, cited.line, cited.commit, cited.quote) == ("config.py", 3, "ab12" * 10, 'connect("[REDACTED]")')
    assert (imported.model_code, report.tool_fingerprint) == ("gitleaks", hash_credential(SECRET))
    assert SECRET not in repr(imported)


def test_redacted_leaks_are_not_taken_for_one_credential():
    [report] = read([LEAK | {"Secret": "REDACTED", "Match": 'connect("REDACTED")'}]).reports
    assert report.tool_fingerprint == LEAK["Fingerprint"]


def test_a_match_that_does_not_spell_its_secret_is_not_quoted():
    [report] = read([LEAK | {"Match": "dHIwdWI0ZG9y"}]).reports
    assert report.files[0].quote is None


def test_an_advisorys_aliases_are_one_report():
    groups = [{"ids": ["PYSEC-2026-1", ADVISORY["id"]], "max_severity": "7.2"}]
    [report] = read(osv_log(vulnerabilities=[ADVISORY, {"id": "PYSEC-2026-1"}], groups=groups)).reports
    assert (report.advisory, report.package, report.severity) == ("CVE-2026-0001", "leftish", "high")
    assert (report.title, report.cwes) == ("CVE-2026-0001 in leftish: Command injection", ["CWE-77"])
    assert report.files[0].path == "web/yarn.lock"
    assert report.recommendation == "Upgrade leftish. The advisory is fixed in 1.3.0."


def test_the_fix_is_named_however_the_lock_file_spells_the_package():
    [report] = read(osv_log(vulnerabilities=[ADVISORY], package={"name": "Leftish", "version": "1.2.0"})).reports
    assert report.recommendation == "Upgrade Leftish. The advisory is fixed in 1.3.0."


def test_an_advisory_with_no_score_has_its_databases_severity():
    assert [report.severity for report in read(osv_log(vulnerabilities=[ADVISORY])).reports] == ["low"]


@pytest.mark.parametrize(
    ("document", "tool"),
    [([], "gitleaks"), ({"results": [], "experimental_config": {}}, "osv-scanner"), ({"results": []}, "semgrep")],
)
def test_a_clean_log_is_its_own_tools(document, tool):
    imported = read(document)
    assert (imported.model_code, imported.reports) == (tool, [])


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([LEAK, {"File": "a"}], r"leaks\[1\]` has no `RuleID`"),
        ([{"file": "a"}], "not an object"),
        (osv_log(vulnerabilities=[{}]), "has no `id`"),
        (osv_log(vulnerabilities="none"), "is not an array"),
    ],
)
def test_a_damaged_log_is_refused(document, cause):
    with pytest.raises(InvalidFile, match=cause):
        read(document)
