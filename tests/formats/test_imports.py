"""Reading imported files."""

import copy
import dataclasses
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tests.formats.samples import export, finding, report
from tests.support.damage import seeded
from thespider.formats.importers import read as imports
from thespider.formats.importers.read import InvalidFile, read_import
from thespider.formats.importers.titles import title_for
from thespider.schemas.enums import STATUSES
from thespider.schemas.plans import ImportedFile

WIRE = TypeAdapter(ImportedFile)


def read(document, name=None, root=None):
    return read_import(json.dumps(document).encode(), name, root)


def log(*results, rules=(), tool="Scan", **run):
    driver = {"name": tool, "rules": list(rules)}
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": list(results), **run}]}


def result(uri="a.py", base=None, **changes):
    artifact = {"uri": uri} | ({"uriBaseId": base} if base else {})
    place = {"artifactLocation": artifact, "region": {"startLine": 3, "endLine": 4, "snippet": {"text": "run(x)"}}}
    return {"ruleId": "R1", "message": {"text": "Naïve call."}, "locations": [{"physicalLocation": place}], **changes}


def semgrep(**extra):
    metadata = {"cwe": ["CWE-078: OS Command Injection"], "confidence": "HIGH", "category": "security"}
    extra = {"message": "Input reaches os.system(). Use a list.", "severity": "ERROR", "metadata": metadata} | extra
    return {"results": [{"check_id": "py.shell", "path": "./a.py", "start": {"line": 3}, "extra": extra}], "errors": []}


def test_a_semgrep_result_becomes_a_report():
    imported = read(semgrep(lines="requires login", fingerprint="requires login"), "mine")
    (found,) = imported.reports
    assert (imported.model_code, found.title, found.rule) == ("mine", "Input reaches os.system()", "py.shell")
    assert (found.severity, found.confidence, found.cwes) == ("high", "high", ["CWE-78"])
    assert (found.files[0].path, found.files[0].line) == ("a.py", 3)
    assert found.files[0].quote is found.tool_fingerprint is None


@pytest.mark.parametrize(("word", "severity"), [("WARNING", "medium"), ("INFO", "low"), ("CRITICAL", "critical")])
def test_semgreps_severities(word, severity):
    assert read(semgrep(severity=word)).reports[0].severity == severity


@pytest.mark.parametrize(("level", "failure"), [("warn", None), ("error", "Semgrep failed: no rules")])
def test_only_semgreps_errors_fail_the_file(level, failure):
    assert read(semgrep() | {"errors": [{"level": level, "message": "no rules"}]}).failure == failure


@pytest.mark.parametrize(
    ("kind", "complete", "fails"),
    [
        ("Syntax error", True, True),
        ("Timeout", True, True),
        ("Timeout", False, False),
        (["PartialParsing"], True, False),
    ],
)
def test_a_file_that_semgrep_gave_up_on_fails_a_log_that_is_to_be_complete(kind, complete, fails):
    document = semgrep() | {"errors": [{"level": "warn", "type": kind, "path": "b.py", "message": "in b.py"}]}
    imported = read_import(json.dumps(document).encode(), None, complete=complete)
    assert imported.failure == ("Semgrep failed: in b.py" if fails else None)


@pytest.mark.parametrize(
    ("document", "by_model"),
    [
        (semgrep(), True),
        (semgrep(lines="requires login", fingerprint="requires login"), False),
        (semgrep(metadata={}), False),
        (log(result(locations=[], properties={"confidence": "high"})), False),
        (export(finding(reports=[report() | {"by_model": True}])), True),
    ],
)
def test_the_reader_says_whether_a_model_wrote_a_report_whatever_the_files_name(document, by_model):
    imported = read(document, "mine")
    assert (imported.reports or imported.findings[0].reports)[0].by_model is by_model


@pytest.mark.parametrize(("tags", "confidence"), [([], "high"), (["LOW CONFIDENCE"], "low")])
def test_a_rules_precision_is_its_confidence_unless_it_states_one(tags, confidence):
    rule = {"id": "R1", "properties": {"precision": "very-high", "tags": tags}}
    assert read(log(result(), rules=[rule])).reports[0].confidence == confidence


def test_a_large_log_is_never_decoded_whole():
    flow = {"threadFlows": [{"locations": [{"location": {"id": step}} for step in range(100)]}]}
    content = json.dumps(log(*[result(codeFlows=[flow])] * 500)).encode()
    tracemalloc.start()
    try:
        assert len(read_import(content, None).reports) == 500
        assert tracemalloc.get_traced_memory()[1] < len(content)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("score", "level", "severity"),
    [
        *(("9.0", "note", "critical"), (7, "note", "high"), ("4", "error", "medium"), ("0.1", "error", "low")),
        *(("0.0", "error", "high"), ("HIGH", "note", "high"), ("nan", "none", "info"), (None, None, "medium")),
    ],
)
def test_security_severity_comes_before_the_level(score, level, severity):
    rule = {"id": "R1", "properties": {"security-severity": score}}
    assert read(log(result(level=level), rules=[rule])).reports[0].severity == severity


def test_passes_and_absent_results_are_counted_and_skipped():
    kept = result(locations=[], kind="review")
    imported = read(log(result(kind="pass"), result(kind="notApplicable"), result(baselineState="absent"), kept))
    assert (imported.skipped, [(found.severity, found.files) for found in imported.reports]) == (3, [("info", [])])


@pytest.mark.parametrize(
    ("suppressions", "why"),
    [
        ([], None),
        ([{"kind": "external", "status": "rejected"}, {"kind": "external", "status": "underReview"}], None),
        ([{"kind": "inSource"}], "suppressed by a comment in the code"),
        ([{"kind": "external", "status": "accepted", "justification": "constant"}], "constant"),
    ],
)
def test_a_suppression_counts_unless_it_is_rejected_or_pending(suppressions, why):
    assert read(log(result(suppressions=suppressions))).reports[0].suppression == why


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"version": "2.1.0", "runs": None}, "did not start"),
        (log(results=None), "did not finish"),
        (log(invocations=[{"executionSuccessful": False}]), "gives no cause"),
        (log(invocations=[{"toolExecutionNotifications": [{"level": "error", "message": {"text": "OOM"}}]}]), "OOM"),
    ],
)
def test_a_log_that_says_its_tool_failed_is_a_failure(document, cause):
    assert cause in read(document).failure


def test_a_failed_run_loses_no_result_of_any_run():
    runs = (
        log(result(), tool="A")["runs"] + log(result(), tool="B", invocations=[{"executionSuccessful": False}])["runs"]
    )
    imported = read({"version": "2.1.0", "runs": runs})
    assert (imported.model_code, len(imported.reports), imported.failure[:8]) == ("A+B", 2, "B failed")


@pytest.mark.parametrize(
    ("uri", "base", "root", "path"),
    [
        ("./src/a%20b.py", "%SRCROOT%", None, "src/a b.py"),
        ("src\\a.py", None, None, "src/a.py"),
        ("a.py", "SRC", None, "src/a.py"),
        ("a.py", "SRC", "/build", "app/src/a.py"),
        ("a.py", "LOOP", None, "x/" * 16 + "a.py"),
        ("file:///build/app/lib/a.py", None, None, "lib/a.py"),
        ("file:///home/my%20code/a.py", None, "/home/my code", "a.py"),
        ("file:/code/a.py", None, "/code/", "a.py"),
        ("/code-two/a.py", None, "/code", "/code-two/a.py"),
        ("file:///c%3A/code/a.py", None, "C:\\code", "a.py"),
        ("file://src/a.py", None, None, "src/a.py"),
        ("file:///home/runner/work/shop/shop/a.py", None, None, "a.py"),
        ("https://host.example/a", None, None, "https://host.example/a"),
    ],
)
def test_a_uri_becomes_a_path_from_the_repository_root(uri, base, root, path):
    bases = {
        "TOP": {"uri": "file:///build/app/"},
        "SRC": {"uri": "src/", "uriBaseId": "TOP"},
        "LOOP": {"uri": "x/", "uriBaseId": "LOOP"},
    }
    assert read(log(result(uri, base), originalUriBaseIds=bases), root=root).reports[0].files[0].path == path


def test_rules_messages_artifacts_and_taxa_are_found_by_index():
    rule = {
        "id": "X9",
        "defaultConfiguration": {"level": "error"},
        "messageStrings": {"default": {"text": "{0} is {{unsafe}}, see [here](1)."}},
        "relationships": [{"target": {"index": 0, "toolComponent": {"index": 0}}}],
        "properties": {"tags": ["security", "external/cwe/cwe-079"]},
    }
    place = {"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": 5}}}
    indexed = {
        "rule": {"index": 0, "toolComponent": {"index": 0}},
        "message": {"id": "default", "arguments": ["x"]},
        "locations": [place],
        "relatedLocations": [{"id": 1, **place}],
    }
    taxonomies = [{"name": "CWE", "taxa": [{"id": "116"}]}]
    document = log(indexed, artifacts=[{"location": {"uri": "b.py"}}], taxonomies=taxonomies)
    document["runs"][0]["tool"]["extensions"] = [{"name": "pack", "rules": [rule]}]
    (found,) = read(document).reports
    assert (found.rule, found.severity, found.cwes, found.files[0].path) == (
        "X9",
        "high",
        ["CWE-79", "CWE-116"],
        "b.py",
    )
    assert (found.title, found.evidence) == ("x is {unsafe}, see here", "x is {unsafe}, see here (b.py:5).")


def test_a_commits_author_is_no_fingerprint():
    results = [result(partialFingerprints={key: "v"}) for key in ("email", "primaryLocationLineHash")]
    assert [found.tool_fingerprint for found in read(log(*results)).reports] == [None, "v"]


@pytest.mark.parametrize(
    ("message", "summary", "title"),
    [
        ("Input, e.g. A name, reaches\nos.system(). More.", None, "Input, e.g. A name, reaches os.system()"),
        ("SQL injection in load(): " + "word " * 40, "SQL", "SQL injection in load()"),
        ("word " * 40, "Open redirect.", "Open redirect"),
        ("word " * 15 + "end, which " + "goes on " * 20, None, "word " * 15 + "end"),
        ("Package: left-pad\nInstalled Version: 1", "left-pad: overflow", "left-pad: overflow"),
        (None, None, "Weak hash"),
    ],
)
def test_a_title_is_the_best_short_line(message, summary, title):
    assert title_for(message, "python.crypto.weak-hash", summary) == title


@pytest.mark.parametrize("status", STATUSES)
def test_our_export_keeps_every_report_and_status(status):
    second = report(" padded\n", id=703, model_code="ruff", rule="S608", cvss_v4_score=0, files=[])
    (kept,) = read(export(finding(status=status, reports=[report(), second]))).findings
    assert (kept.status, kept.fingerprint) == (status, "sha256:ab")
    for given_report, read_report in zip([report(), second], kept.reports, strict=True):
        fields = dataclasses.asdict(read_report)
        fields["files"] = [{key: value for key, value in file.items() if value} for file in fields["files"]]
        assert {key: fields.get(key, value) for key, value in given_report.items()} == given_report


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_reads_the_same_in_the_encodings_that_windows_writes(encoding):
    text = json.dumps(log(result()), ensure_ascii=False, indent=1).replace("\n", "\r\n")
    assert read_import(text.encode(encoding), None) == read(log(result()))


def test_a_nul_or_lone_surrogate_loses_nothing_else():
    (found,) = read(log(result("a%00\ud800.py", message={"text": "a\0b\udc00c 🕷"}))).reports
    assert (found.evidence, found.files[0].path) == ("a\ufffdb\ufffdc 🕷", "a\ufffd\ufffd.py")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b'{"runs": [', "not valid JSON.*line 1"),
        (b'{"runs": "\xe9"}', "save it as UTF-8"),
        pytest.param(b"[" * 1_000_000, "nested too deeply", id="deep"),
        (b"[1]", "not an object"),
        (b'{"results": [{"test_id": "B101"}]}', "not SARIF"),
        (b'{"version": "1.0.0", "runs": []}', "SARIF 1.0.0"),
        (b'{"runs": [{"results": [1]}]}', r"runs\[0\].results\[0\]"),
        (b'{"schemaVersion": 2, "findings": []}', "schemaVersion 2"),
        (b'{"schemaVersion": 1, "command": "findings.list", "findings": []}', "findings export"),
        (json.dumps(export(finding(status="done"))).encode(), "'done'"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(InvalidFile, match=cause):
        read_import(content, None)


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(InvalidFile, match="256 MiB"):
        read_import(bytes(imports.MAX_IMPORT_BYTES + 1), None)


def slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


RULE = {"id": "R1", "shortDescription": {"text": "s"}, "properties": {"tags": ["cwe-1"], "security-severity": "5"}}
NOTE = {"descriptor": {"id": "n"}, "level": "error", "message": {"id": "m", "arguments": ["a"]}}
RICH = log(
    result(base="SRC", kind="fail", ruleIndex=0, suppressions=[{"status": "accepted"}], fingerprints={"v": "f"}),
    rules=[RULE],
    originalUriBaseIds={"SRC": {"uri": "file:///src/"}},
    invocations=[{"executionSuccessful": False, "toolExecutionNotifications": [NOTE]}],
)
ODD = [None, True, -1, 2**70, 1e308, "", " ", "\0\ud800", "x" * 5000, "/", "9", [], [None], [[]], {}, {"text": {}}]


@seeded
@given(st.sampled_from([RICH, semgrep(), export(finding())]), st.data())
def test_any_value_anywhere_is_refused_or_fits_the_wire_types(document, data):
    document = copy.deepcopy(document)
    for _ in range(2):
        holder, key = data.draw(st.sampled_from(list(slots(document))))
        holder[key] = copy.deepcopy(data.draw(st.sampled_from(ODD)))
    try:
        sent = dataclasses.asdict(read(document))
    except InvalidFile:
        return
    WIRE.validate_python(sent)
    assert b"\\u0000" not in json.dumps(sent, ensure_ascii=False).encode()
