"""Fixing a flow that crosses files."""

import json

import pytest

from tests.support.flows import FLOW, SAST

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("edit", "outcome"),
    [
        ('sed -i \'s/request.args."q"./"all"/\' web/app.py', "fixed"),
        ("sed -i 's/SELECT \\* FROM notes/SELECT id FROM notes/' notes/store.py", "still_present"),
    ],
    ids=["at its source", "only reworded"],
)
def test_a_fix_is_retested_with_the_whole_tree(developer, edit, outcome):
    command = json.dumps(f'cd "$THESPIDER_SNAPSHOT"; {edit}')
    fixer = f'[[model]]\ncode = "sed"\nagent = "command"\nfiles = ["!*"]\ncommand = {command}\n'
    developer.begin(files=FLOW, models=(), config=fixer + SAST)

    refined = developer.refine("--max-rounds", 1, "--scanners-only", expect=None)

    assert list(developer.outcomes(refined).values()) == [outcome]
