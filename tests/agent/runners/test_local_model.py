"""The `api` runner against a real model. It runs only when THESPIDER_TEST_MODEL_URL names an endpoint."""

import os

import pytest

from thespider.agent.runners.registry import create_runner
from thespider.client.config import Model

URL = os.environ.get("THESPIDER_TEST_MODEL_URL")
NAME = os.environ.get("THESPIDER_TEST_MODEL", "model")


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.skipif(not URL, reason="set THESPIDER_TEST_MODEL_URL to try a real local model")
def test_a_real_local_model_completes_a_review(bench):
    bench.write({"app.py": 'def find(db, name):\n    return db.execute("SELECT * FROM users WHERE name = " + name)\n'})
    model = Model(code=f"local/{NAME}", agent="api", base_url=URL, inline=True, timeout_seconds=800)

    outcome = bench.review(create_runner(model))

    assert (outcome.failure, outcome.reviewed) == (None, ["app.py"]), (outcome.message, outcome.raw_output)
    assert outcome.usage.output_tokens > 0
    assert outcome.usage.cost_usd is None
