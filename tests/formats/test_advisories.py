"""Advisories, placeholder locations and other machines' build folders in imported logs."""

import json

import pytest

from tests.formats.test_imports import log
from thespider.formats.importers.read import read_import
from thespider.schemas.advisories import Advisory, read_advisory

CVE = "CVE-2031-1111"
GHSA = "GHSA-2c4f-6g8h-9jmp"


def result(uri="go.mod", rule="R1", text="Unsafe call.", line=1, **changes):
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
    return {"ruleId": rule, "message": {"text": text}, "locations": [{"physicalLocation": place}], **changes}


def semgrep(*paths, rule="R1", **extra):
    results = [{"check_id": rule, "path": path, "start": {"line": 1}, "extra": extra} for path in paths]
    return {"results": results}


def reports(document, files=()):
    return read_import(json.dumps(document).encode(), None, "/home/me/shop", has_file=set(files).__contains__).reports


def paths(document, files=()):
    return [citation.path for report in reports(document, files) for citation in report.files]


@pytest.mark.parametrize(
    ("rule", "text", "advisory", "package"),
    [
        (CVE, f"Package: libdemo\nInstalled Version: 1.2.0\nVulnerability {CVE}\nSeverity: HIGH", CVE, "libdemo"),
        ("TEMP-0841856-B18BAF", "Package: bash\nInstalled Version: 5.2\n", "TEMP-0841856-B18BAF", "bash"),
        (CVE, f"Vulnerability :{CVE}\nSeverity :HIGH\nPackage :pkg:deb/debian/zlib@1%3A1.3?os=12\n", CVE, "zlib"),
        (CVE, f"Vulnerability :{CVE}\nSeverity :LOW\nPackage :pkg:maven/io.demo/core@4.1\n", CVE, "io.demo:core"),
        (CVE, f"Package '@demo/walk@7.2.5' is vulnerable to '{CVE}' (also known as '{GHSA}').", CVE, "@demo/walk"),
        (f"{GHSA}-py-yaml", "A high vulnerability in python package: py-yaml, version 5 was found", GHSA, "py-yaml"),
        (f"{CVE}-7zip", "The path a.jar reports 7zip at version 1.0.1  which would result in", CVE, "7zip"),
        ("SNYK-JS-DEMO-81630", "This file introduces a vulnerable demo package with a", "SNYK-JS-DEMO-81630", "demo"),
        ("GO-2031-4864", "Your code calls vulnerable functions in 1 package (net/url).", "GO-2031-4864", "net/url"),
        (f"{CVE}_demo_4.1.0", f"[{CVE}] demo 4.1.0", CVE, "demo"),
        ("vulnerable-dependency", f"demo@4.1.0 is affected by {CVE}.", CVE, "demo"),
    ],
)
def test_an_advisory_is_titled_by_its_id_and_package(rule, text, advisory, package):
    (report,) = reports(log(result(rule=rule, text=text)))
    assert (report.advisory, report.package, report.title) == (advisory, package, f"{advisory} in {package}")
    assert read_advisory(rule, "An older title", text) == Advisory(advisory, package)


@pytest.mark.parametrize(
    ("summary", "title"),
    [
        ("demo: heap overflow in the parser", f"{CVE} in demo: heap overflow in the parser"),
        (f"{CVE}: Heap overflow", f"{CVE} in demo: Heap overflow"),
        (f"{CVE} low vulnerability for demo package", f"{CVE} in demo"),
        ("word " * 23, f"{CVE} in demo:" + " word" * 19 + "…"),
    ],
)
def test_a_rules_summary_follows_the_id_and_package(summary, title):
    rules = [{"id": CVE, "shortDescription": {"text": summary}}]
    (report,) = reports(log(result(rule=CVE, text="Package: demo\nInstalled Version: 1"), rules=rules))
    assert report.title == title
    assert read_advisory(CVE, title, None) == Advisory(CVE, "demo")


def test_a_package_is_read_from_the_logs_own_fields():
    checked = result(rule=CVE, text=f"{CVE} - In Demo versions before 3.5.0, HTML is run.")
    checked["locations"][0]["physicalLocation"]["artifactLocation"]["index"] = 0
    (report,) = reports(log(checked, artifacts=[{"properties": {"id1": "pkg:npm/%40demo/ui@1.8.0"}}]))
    assert (report.advisory, report.package) == (CVE, "@demo/ui")

    found = {"dependency_match": {"found_dependency": {"package": "demo", "version": "1.6.3"}}}
    metadata = {"sca-vuln-database-identifier": CVE}
    (report,) = reports(semgrep("go.mod", rule="ssc-1", message="Paths escape.", metadata=metadata, sca_info=found))
    assert (report.advisory, report.package, report.title) == (CVE, "demo", f"{CVE} in demo: Paths escape")


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("java.jndi-lookup", f"Input reaches a lookup, as in {CVE}."),
        ("DS002", "Artifact: Dockerfile\nType: dockerfile\nVulnerability DS002\nSeverity: HIGH"),
        (None, f"{CVE} in demo 1.2"),
    ],
)
def test_a_report_about_code_is_no_advisory(rule, text):
    assert read_advisory(rule, text, text) is None


@pytest.mark.parametrize(
    "uri",
    [
        "acme/shop",
        "library/alpine",
        "ghcr.io/acme/shop:1.2.3",
        "localhost:5000/shop@sha256:0a1b",
        "alpine:3.10 (alpine 3.10.2)",
        "./",
        "no file associated with this alert",
        "Node.js",
        "/var/lib/dpkg/status",
        "acme/shop//var/lib/rpm/rpmdb.sqlite",
        "pkg:npm/demo@1.0.0",
    ],
)
def test_a_placeholder_is_no_place(uri):
    assert paths(log(result(uri))) == []
    assert paths(semgrep(uri)) == []


def test_a_file_at_line_1_is_a_place():
    cited = ["Dockerfile", "web/package-lock.json", ".env", "icons/logo@2x.png", "bin/deploy"]
    assert paths(log(*map(result, cited)), files=["bin/deploy"]) == cited
    assert paths(log(result("bin/new", line=7))) == ["bin/new"]


@pytest.mark.parametrize(
    "folder",
    [
        "/builds/acme/team/shop/",
        "/var/lib/jenkins/workspace/shop_PR-7/",
        "/home/runner/work/shop/shop/checkout/",
        "/usr/src/app/",
        "/",
        "C:\\agent\\_work\\12\\s\\",
        "d:\\Build Farm\\x\\",
    ],
)
def test_a_log_from_another_build_folder_names_the_same_files(folder):
    files = ["utils.py", "shop/utils.py", "shop/views.py"]
    cited = ["shop/utils.py", "shop/views.py", "shop/not_here.py"]
    there = [folder + path for path in cited]
    assert paths(log(*map(result, there)), files) == cited
    assert paths(semgrep(*there), files) == cited


@pytest.mark.parametrize(
    ("cited", "path"),
    [
        ("/builds/acme/shop/utils.py", "utils.py"),
        ("/builds/acme/shop/shop/utils.py", "shop/utils.py"),
        ("/home/runner/work/fork/fork/new/utils.py", "new/utils.py"),
        ("/home/vsts/work/1/s/new.py", "new.py"),
        ("/venv/lib/site-packages/other/utils.py", "/venv/lib/site-packages/other/utils.py"),
    ],
)
def test_a_file_is_not_taken_for_its_namesake(cited, path):
    assert paths(log(result(cited)), ["utils.py", "shop/utils.py"]) == [path]


def test_a_stated_folder_below_the_root_is_not_taken_for_the_root():
    document = log(result("file:///ci/job/api/views.py"), invocations=[{"workingDirectory": {"uri": "/ci/job/api"}}])
    assert paths(document, ["api/views.py"]) == ["api/views.py"]
