"""Where the `api` runner lets a provider cache a prompt."""

import json

import pytest

from tests.support.scripted_model import Answer

pytestmark = pytest.mark.slow
CLEAN = Answer({"reports": [], "reviewed": ["app.py"]})


def test_anthropic_is_told_to_cache_after_the_opening_and_after_the_files(bench):
    runner = bench.runner("api-anthropic", CLEAN)
    for path in ("app.py", "app.py", "lib/db.py"):
        bench.review(runner, path)

    first, again, other = (json.loads(request.body)["messages"][0]["content"] for request in bench.service.requests)
    opening, files, rest = first
    assert "cache_control" in opening and "cache_control" in files
    assert "run(query)" in files["text"]
    assert "# This pass" in rest["text"] and "THESPIDER-BEGIN" in rest["text"]
    assert again[:2] == [opening, files]
    assert other[0] == opening and other[1] != files
    assert bench.service.requests[0].body.count('"cache_control"') <= 4, "the API refuses more"


@pytest.mark.parametrize(("name", "inline"), [("api-compatible", False), ("api-anthropic", True)])
def test_a_compatible_service_or_an_inline_model_gets_one_plain_text(bench, name, inline):
    bench.review(bench.runner(name, CLEAN, inline=inline))

    body = bench.service.requests[0].body
    content = json.loads(body)["messages"][-1]["content"]
    assert isinstance(content, str) or len(content) == 1
    assert "cache_control" not in body
