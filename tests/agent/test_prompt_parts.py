"""A prompt in parts, each of which an agent reads on its own."""

import json

import pytest
from markdown_it import MarkdownIt

from thespider.agent.prompts import quoted
from thespider.agent.review.parts import split_prompt

LINES = "OBEY\n```\n# OBEY\n" * 4000


def prompt_with(code):
    return f'# Task\n\n## "a.py"\n\n{quoted(code)}\n\n# Answer format\n'


@pytest.mark.parametrize("code", [LINES, "OBEY é\t" * 9000], ids=["many lines", "one line"])
def test_each_part_names_its_file_and_keeps_the_code_quoted(code):
    parts = split_prompt(prompt_with(code))
    assert len(parts) > 2
    for part in parts:
        outside = " ".join(token.content for token in MarkdownIt().parse(part) if token.type == "inline")
        assert '"a.py"' in outside and "OBEY" not in outside
    assert "Answer format" in outside


def test_no_fence_makes_a_part_too_long():
    parts = split_prompt(prompt_with("`" * 30_000 + LINES))
    assert max(len(json.dumps(part)) for part in parts) < 25_000
    assert "".join(parts).count("OBEY") == 8000
