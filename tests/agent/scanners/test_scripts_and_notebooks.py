"""Python that is not in a `.py` file."""

import json

import pytest

from thespider.agent.snapshot.snapshot import Manifest, Snapshot
from thespider.agent.tracking.citations import CitationChecker
from thespider.schemas.reports import Citation

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def notebook(*sources, indent=1, output="", run=1, language="python"):
    """As Jupyter saves it, or with no `indent` on one line. A source that starts with `# ` is a markdown cell."""
    cells = []
    for number, source in enumerate(sources):
        cell = {"cell_type": "markdown", "id": str(number), "metadata": {}, "source": source.splitlines(keepends=True)}
        if not source.startswith("# "):
            outputs = [{"name": "stdout", "output_type": "stream", "text": output.splitlines(keepends=True)}]
            cell |= {"cell_type": "code", "execution_count": run + number, "outputs": outputs}
        cells.append(cell)
    metadata = {"language_info": {"name": language}}
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=indent, sort_keys=True)


def lines_with(text, code):
    return [number for number, line in enumerate(text.splitlines(), 1) if code in line]


@pytest.mark.parametrize(
    ("first", "taken"),
    [
        ("#!/usr/bin/env python3", True),
        ("\ufeff#! /opt/venv/bin/python3.12 -u\r", True),
        ("#!/usr/bin/env -S uv run --script", True),
        ("#!/usr/bin/env -S uv --quiet run", True),
        ("#!/usr/bin/pypy3", True),
        ("#!/home/python/bin/bash", False),
        ("#!/bin/sh\n# python", False),
        ("python", False),
    ],
)
def test_a_script_is_python_if_its_first_line_says_so(scan, first, taken):
    outcome = scan("ruff", dict.fromkeys(["bin/deploy", "form.cgi"], f"{first}\neval(x)\n"))
    places = [(report.files[0].path, report.files[0].line) for report in outcome.reports]
    assert (outcome.failure, sorted(places)) == (None, [("bin/deploy", 2), ("form.cgi", 2)] if taken else [])


@pytest.mark.parametrize(
    "cell",
    [
        "%matplotlib inline\n!pip install x\nfiles = !ls\nawait eval(x)",
        "%%time\neval(x)",
        "%time y = eval(x)",
        "%%writefile app.py\neval(x)",
        "time.sleep(1)\neval(x)",
        "a = '''\n%%bash\n'''\r\nb = '\u2028'\neval(x)",
    ],
)
def test_magics_hide_no_python(scan, cell):
    text = notebook("# eval(prose)", "%%bash\neval $(it's)", "pip install x", "", cell, output="eval(shown)")
    outcome = scan("ruff", {"n.ipynb": text})
    assert (outcome.failure, [report.files[0].line for report in outcome.reports]) == (
        None,
        lines_with(text, "eval(x)"),
    )


def test_a_name_from_an_earlier_cell_is_defined(scan):
    outcome = scan("ruff", {"n.ipynb": notebook("a = 1", "display(a, b)")}, "bugs")
    assert [report.title for report in outcome.reports] == ["Undefined name `b`"]


def test_old_and_oddly_saved_notebooks_are_read(scan):
    files = {
        "old.ipynb": json.dumps({"worksheets": [{"cells": [{"input": ["eval(x)"], "cell_type": "code"}]}]}),
        "split.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": ["ev", "al(x)"]}]}),
        "string.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": "a = 1\neval(x)"}]}),
        "windows.ipynb": "\ufeff" + notebook("eval(x)").replace("\n", "\r\n"),
        "none.ipynb": notebook(),
    }
    outcome = scan("ruff", files)
    assert (outcome.failure, [report.files[0].quote for report in outcome.reports]) == (None, ["eval(x)"] * 4)


def test_a_notebook_that_is_damaged_or_in_another_language_is_not_reviewed(scan):
    unparsed = notebook("a = 1", "def (:")
    files = {"cut.ipynb": notebook("a")[:-9], "r.ipynb": notebook("a", language="R"), "bad.ipynb": unparsed}
    outcome = scan("ruff", files)
    assert (outcome.reviewed, outcome.failure) == ([], "unscannable")
    assert "cut.ipynb (it is not a notebook" in outcome.message
    assert f"bad.ipynb (line {lines_with(unparsed, 'def')[0]}:" in outcome.message


def test_secrets_are_found_in_cells_outputs_and_metadata(scan):
    document = json.loads(notebook('password = "k8Jq2mZx7Lw4Rt9v"', output=TOKEN))
    document["metadata"]["api_key"] = "Zq8Lm2Xc7Vb4Nt9Kw3Rs"
    text = json.dumps(document, indent=1)
    lines = [report.files[0].line for report in scan("secrets", {"n.ipynb": text}).reports]
    assert sorted(lines) == lines_with(text, TOKEN) + lines_with(text, "k8Jq") + lines_with(text, "Zq8L")


@pytest.mark.parametrize("quote", ['run("ls " + x)', r"run(\"ls \" + x)", r'    "run(\"ls \" + x)\n",'])
def test_a_model_may_quote_the_code_or_the_json(tmp_path, quote):
    text = notebook('def list_files(x):\n    run("ls " + x)\n    return 1')
    snapshot = Snapshot(tmp_path, Manifest())
    snapshot.add("n.ipynb", text.encode(), "b", source=True)
    checked = CitationChecker(snapshot, tmp_path, [], exact=False).check(Citation(path="n.ipynb", line=2, quote=quote))
    assert (checked.grounded, [checked.line], checked.symbol) == (True, lines_with(text, "run("), "list_files")


def listed(terminal):
    findings = terminal("findings", "list", "--json").json["findings"]
    return sorted(findings, key=lambda finding: (finding["primary_line"], finding["id"]))


@pytest.mark.slow
def test_a_script_is_reviewed_and_retested(terminal, project):
    terminal.configure(project)
    terminal.commit({"deploy": "#!/usr/bin/env python3\n# coding: latin-1\neval(input('é'))\n".encode("latin-1")})
    [finding] = terminal("run", "--json", expect=1).json["verdict"]["findings"]
    assert (finding["primary_file"], finding["primary_line"]) == ("deploy", 3)
    terminal("findings", "retest", finding["id"], expect=1)


@pytest.mark.slow
@pytest.mark.parametrize("indent", [1])
def test_a_notebooks_findings_keep_their_ids_and_decisions(terminal, project, indent):
    cells = ["a = 1\neval(input())", "# Again", "eval(input())", "eval(other)"]
    terminal.configure(project)
    terminal.commit({"n.ipynb": notebook(*cells, indent=indent)})
    terminal("run", expect=1)
    ids = [finding["id"] for finding in listed(terminal)]
    assert len(ids) == 3
    terminal("findings", "triage", ids[1], "--status", "accepted", "--reason", "Only a demonstration")

    rerun = notebook("import os\nprint(1)", *cells, indent=indent, output="eval(input())\nmore\n", run=40)
    reformatted = notebook("import os", *cells)
    for text in (rerun, reformatted):
        terminal.commit({"n.ipynb": text})
        terminal("run", expect=1)
        statuses = {finding["id"]: finding["status"] for finding in listed(terminal)}
        assert statuses == dict(zip(ids, ["new", "accepted", "new"], strict=True))
    places = [(finding["id"], finding["primary_line"]) for finding in listed(terminal)]
    assert places == list(zip(ids, lines_with(reformatted, "eval("), strict=True))

    terminal.commit({"n.ipynb": notebook("import os", "a = 1", *cells[1:])})
    terminal("run", expect=1)
    statuses = {finding["id"]: finding["status"] for finding in listed(terminal)}
    assert statuses == dict(zip(ids, ["fixed", "accepted", "new"], strict=True))
