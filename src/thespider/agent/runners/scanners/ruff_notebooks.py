"""A notebook's Python as ruff is to see it. By itself, ruff passes over some of that in silence."""

import json
import re
from collections import defaultdict

from thespider.agent.source.notebooks import Notebook

_RUNS_PYTHON = re.compile(r"%%(?:time|timeit|capture|prun|debug|memit|px|ipytest|python\d?|pypy)\b|%%.*\.py\b")
_MEASURED = re.compile(r"^(\s*)%(?:time|timeit|prun|memit) +(?:-[nr] *\d+ +|-[oq] +)*(?=[\w(\[])")
_BARE_MAGIC = re.compile(r"(?:pip|conda|cd|ls|pwd|cat|cp|mv|rm|mkdir|run|env|matplotlib|load_ext)(?: +[\w./~$-]|$)")


def python_cells(notebook: Notebook) -> tuple[str, list[list[int]]]:
    """Return a notebook for ruff, and for each of its cells the row that each line stands for."""
    rows_by_cell = defaultdict(list)
    for number, row in enumerate(notebook.rows, 1):
        if row.cell is not None:
            rows_by_cell[row.cell].append(number)
    cells: list[dict[str, object]] = []
    origins = []
    for row_numbers in rows_by_cell.values():
        lines = _python_lines([notebook.rows[number - 1].text for number in row_numbers])
        if lines:
            # Ruff skips a cell that starts with the name of a magic, such as `time` or `load`.
            source = "\n".join(["pass", *lines])
            cells.append(
                {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": source}
            )
            origins.append([row_numbers[0], *row_numbers])
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}), origins


def _python_lines(lines: list[str]) -> list[str]:
    """Return a cell's lines as ruff can read them, or none for a cell in another language."""
    code = [line.strip() for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if not code or (code[0].startswith("%%") and not _RUNS_PYTHON.match(code[0])):
        return []
    if _BARE_MAGIC.match(code[0]) and len(code) == 1:
        return []
    # Ruff would take `%%` for the mark of another language.
    return [re.sub(r"^(\s*)%%+", r"\1%", _MEASURED.sub(r"\1", line)) for line in lines]
