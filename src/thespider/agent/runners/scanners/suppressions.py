"""The comments that suppress a result of Ruff or of `sast`."""

import re
from collections.abc import Collection

from thespider.agent.runners.scanners.rule_catalog import load_rules

_OURS = re.compile(r"thespider: ?ignore\[([\w\s,.-]+)\]")
_RUFF = re.compile(r"#\s*(?:noqa:|ruff:\s*ignore\[)([\w\s,-]+)", re.IGNORECASE)
_MAX_LENGTH = 200
_RUFF_CWES = {611: 776, 916: 328}  # where Ruff's rules for the same calls have another


def find_ruff_suppression(names: Collection[str | None], lines: list[str], row: int, noqa_row: int) -> str | None:
    """Find a comment that suppresses one of these rules by name. A bare `noqa` is nearly always about style."""
    directives = [line for line in lines[max(row - 2, 0) : row - 1] if line.lstrip().startswith("# ruff:")]
    return _find_comment(_RUFF, names, [*lines[min(noqa_row, len(lines)) - 1 : noqa_row], *directives])


def find_sast_suppression(rule: str, cwe: int, lines: list[str], row: int) -> str | None:
    """Find a comment that names the rule, on the line or the one above. In Python, Ruff's for that weakness counts."""
    if comment := _find_comment(_OURS, [rule], lines[max(row - 2, 0) : row]):
        return comment
    if not rule.startswith("python."):
        return None
    cwes = (cwe, _RUFF_CWES.get(cwe))
    codes = [code for code, weakness in load_rules("ruff_security").items() if weakness.cwe in cwes]
    return find_ruff_suppression(codes, lines, row, row)


def _find_comment(pattern: re.Pattern[str], names: Collection[str | None], lines: list[str]) -> str | None:
    for line in lines:
        for comment in pattern.finditer(line):
            if any(name in names for name in re.split(r"[\s,]+", comment[1])):
                return line[comment.start() :].strip()[:_MAX_LENGTH]
    return None
