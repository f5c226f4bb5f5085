import pytest

from tests.support.findings import Findings


@pytest.fixture
def findings(project):
    return Findings(project)
