"""`import` of logs that were made elsewhere, or about an image."""

import json

from tests.formats.test_advisories import CVE, result
from tests.formats.test_imports import log


def test_a_log_from_a_windows_build_adds_nothing_to_one_made_here(agent):
    here = log(result("app/views.py", line=3))
    there = log(result("file:///E:/farm/job%207/app/views.py", line=3))
    agent.write({"app/views.py": "a\nb\nrun(x)\n", "here.sarif": json.dumps(here), "there.sarif": json.dumps(there)})
    agent("import", "here.sarif", "--trust")
    agent("import", "there.sarif", "--trust")
    assert [finding["primary_file"] for finding in agent.ask("findings", "list")["findings"]] == ["app/views.py"]


def test_an_images_advisory_has_its_id_and_package_and_no_place(agent):
    scanned = log(result("acme/shop", CVE, f"Package: libdemo\nInstalled Version: 1.2.0\nVulnerability {CVE}"))
    agent.write({"image.sarif": json.dumps(scanned)})
    agent("import", "image.sarif", "--trust")
    (finding,) = json.loads(agent("findings", "export").stdout)["findings"]
    assert (finding["canonical_title"], finding["primary_file"]) == (f"{CVE} in libdemo", None)
    assert (finding["reports"][0]["advisory"], finding["reports"][0]["package"]) == (CVE, "libdemo")
