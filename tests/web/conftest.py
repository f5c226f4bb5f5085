import pytest

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.browser import chromium, visit  # noqa: F401


@pytest.fixture
def with_findings(project):
    """Call it for that many findings, each in a file of its own. Gives their ids in the order of the list."""

    def audit(count):
        files = {f"module_{number}.py": f"blob-{number}" for number in range(count)}
        reports = [report(f"Flaw in {path}", path=path, blob=blob) for path, blob in files.items()]
        Audit(project, snapshot(planned(files=files))).work(lambda claim: reports)
        listed = project.api.get(f"{project.path}/findings", params={"limit": 500}).json()["findings"]
        assert len(listed) == count
        return [finding["id"] for finding in listed]

    return audit
