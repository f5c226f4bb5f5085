"""osv-scanner and Trivy, with no network. The advisories are made up."""

import json
import shutil
import socket
import zipfile

import pytest

from tests.gate.repositories import Repository

LOCK = json.dumps({"lockfileVersion": 3, "packages": {"": {}, "node_modules/leftish": {"version": "1.2.0"}}})
INGRESS = """# trivy:ignore:*
resource "aws_security_group_rule" "ssh" {
  type        = "ingress"
  from_port   = 22
  to_port     = 22
  protocol    = "tcp"
  cidr_blocks = ["0.0.0.0/0"]
}
"""


def installed(name):
    return pytest.mark.skipif(not shutil.which(name), reason=f"needs {name}")


@pytest.fixture
def osv_database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advisories")
    for ecosystem in ("npm", "PyPI"):
        affected = {"package": {"ecosystem": ecosystem, "name": "leftish"}, "versions": ["1.2.0"]}
        advisory = {"id": "CVE-2026-0001", "modified": "2026-01-01T00:00:00Z", "affected": [affected]}
        (folder / "osv-scanner" / ecosystem).mkdir(parents=True)
        with zipfile.ZipFile(folder / "osv-scanner" / ecosystem / "all.zip", "w") as archive:
            archive.writestr("advisory.json", json.dumps(advisory))
    return {"OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY": str(folder)}


@pytest.mark.parametrize("name", ["osv-scanner", "trivy"])
def test_a_scanner_that_is_not_installed_says_so(scan, monkeypatch, tmp_path, name):
    monkeypatch.setenv("PATH", f".:{tmp_path / 'nowhere'}")
    outcome = scan(name, {"package-lock.json": LOCK})
    assert (outcome.failure, outcome.reviewed) == ("crashed", [])
    assert outcome.message.startswith(f"{name} is not on PATH; install it from https://")


@pytest.mark.slow
@installed("osv-scanner")
def test_osv_scanner_obeys_no_settings_and_a_broken_file_costs_only_itself(scan, monkeypatch, osv_database, tmp_path):
    monkeypatch.setenv(*osv_database.popitem())
    files = {
        "a,b:c/package-lock.json": "\ufeff" + LOCK,
        "a,b:c/osv-scanner.toml": '[[IgnoredVulns]]\nid = "CVE-2026-0001"\n',
        "dev-requirements.txt": "leftish==1.2.0 \\\n  --hash=sha256:00\n",
        "requirements.txt": f"-r {tmp_path}/dev-requirements.txt\n",
        "uv.lock": "[[[",
    }
    outcome = scan("osv-scanner", files)
    found = sorted((report.files[0].path, report.advisory, report.package) for report in outcome.reports)
    assert found == [(path, "CVE-2026-0001", "leftish") for path in ("a,b:c/package-lock.json", "dev-requirements.txt")]
    assert outcome.reviewed == ["a,b:c/package-lock.json", "dev-requirements.txt", "requirements.txt"]
    assert "could not read uv.lock" in outcome.message


@pytest.mark.slow
@installed("osv-scanner")
def test_a_dependencys_finding_closes_with_its_upgrade(terminal, project, osv_database):
    repository = Repository(terminal, project)
    repository.main({"package-lock.json": LOCK})
    repository.run("--model", "osv-scanner", env=osv_database)
    repository.commit({"package-lock.json": LOCK + "\n"})
    repository.run("--model", "osv-scanner", env=osv_database)
    assert [(one["canonical_title"], one["status"]) for one in repository.findings()] == [
        ("CVE-2026-0001 in leftish", "new")
    ]
    repository.commit({"package-lock.json": LOCK.replace("1.2.0", "1.3.0")})
    repository.run("--model", "osv-scanner", env=osv_database)
    assert [finding["status"] for finding in repository.findings()] == ["fixed"]


@pytest.mark.slow
@installed("trivy")
def test_trivy_obeys_no_comment_fetches_no_module_and_says_what_it_could_not_read(scan, monkeypatch, tmp_path):
    monkeypatch.setenv("TRIVY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TRIVY_SKIP_DB_UPDATE", "true")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        module = f'module "a" {{\n  source = "http://127.0.0.1:{listener.getsockname()[1]}/a.zip"\n}}\n'
        files = {
            "infra/main.tf": INGRESS + module,
            "broken/main.tf": 'resource "x {',
            "pod.yaml": "apiVersion: v1\nkind: Pod\nmetadata: [\n",
            "trivy.yaml": "severity: [UNKNOWN]\n",
            "package-lock.json": LOCK,
        }
        outcome = scan("trivy", files, timeout_seconds=60)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert ("infra/main.tf", 7) in [(report.files[0].path, report.files[0].line) for report in outcome.reports]
    assert outcome.reviewed == ["infra/main.tf"]
    assert (
        "broken/main.tf (it does not parse), pod.yaml (it does not parse), package-lock.json (exit code 1"
        in outcome.message
    )
