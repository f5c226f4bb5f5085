import pytest

from tests.journeys.manual import reviewing
from tests.server.webhooks.conftest import Receiver
from tests.support.scripted_model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel(reviewing) as service:
        yield service


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started
        started.shutdown()
