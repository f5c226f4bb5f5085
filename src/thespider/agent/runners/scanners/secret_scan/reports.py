"""Reports of a file's credentials. Their citations are complete and masked, so the worker adds no code to them."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

from thespider.agent.runners.scanners.rule_catalog import MAX_QUOTE, load_rules, mark_decision
from thespider.agent.runners.scanners.secret_scan.filters import (
    is_documentation,
    is_guessable_and_internal,
    names_a_database,
    names_a_key,
    publishes_a_database,
    sets_up_containers,
)
from thespider.agent.runners.scanners.secret_scan.search import Hit, TextFile
from thespider.agent.runners.scanners.tooling import is_for_development, is_for_tests, is_trial_script
from thespider.agent.source.anchors import Outline
from thespider.agent.source.excerpts import EXCERPT_WIDTH, list_excerpt_lines
from thespider.formats.secrets.masking import MASK, make_masker, mask_name
from thespider.schemas.reports import Citation, Report

_ALLOWED = re.compile(r"gitleaks:allow|pragma: allowlist secret|noqa:[\w ,]{0,60}S10[567]")
_SURE_RULES = ("provider-token", "private-key")
_HARD_CODED_KEY = "CWE-321"
# Beside a secret, any long word with digits may be its other half.
_LONG_WORD = re.compile(r"[\w+/=-]{20,}", re.ASCII)


def make_reports(file: TextFile, blob: str, hits: Sequence[Hit], wanted: Sequence[Hit]) -> list[Report]:
    """Report the `wanted` ones of the file's hits, each value once for a line. All hits are masked."""
    if not wanted:
        return []
    reporter = _Reporter(file, blob, hits)
    by_place: dict[tuple[int, str], Hit] = {}
    for hit in wanted:
        by_place.setdefault((reporter.find_line(hit), hit.credential), hit)
    return [reporter.report(hit) for hit in by_place.values()]


class _Reporter:
    def __init__(self, file: TextFile, blob: str, hits: Sequence[Hit]) -> None:
        self._file = file
        self._blob = blob
        self._hits = hits
        self._outline = Outline(file.path, file.content)
        self._line_starts = list(accumulate((len(line) + 1 for line in self._outline.lines), initial=0))
        is_python = file.path.endswith(".py")
        self._triple_quotes = [match.start() for match in re.finditer('"""', file.text)] if is_python else []
        self._keeps_databases_private = sets_up_containers(file.path, file.text) and not publishes_a_database(file.text)
        self._is_for_developers = is_for_development(file.path) or is_trial_script(file.path)
        # One long line can have many hits.
        self._anchor = cache(self._outline.anchor)
        self._suppression = cache(self._find_suppression)

    def find_line(self, hit: Hit) -> int:
        return bisect_right(self._line_starts, hit.cited)

    def report(self, hit: Hit) -> Report:
        citation = self._cite(hit)
        evidence = f"Anyone who can read the repository or its history can read this value: {citation.quote}"
        suppression = self._suppression(self.find_line(hit))
        report = load_rules("secrets")[hit.rule].report(hit.rule, citation, evidence, suppression)
        report.title = report.title.format(name=mask_name(hit.name))
        report.tool_fingerprint = hit.credential
        if hit.rule in ("random-value", "named-value") and names_a_key(hit.name):
            report.cwes = [_HARD_CODED_KEY, *report.cwes]
        is_internal_url = hit.rule == "url-password" and is_guessable_and_internal(self._file.text, hit.start, hit.end)
        if is_internal_url or hit.rule == "named-value":
            is_private = self._keeps_databases_private and (is_internal_url or names_a_database(hit.name))
            report.severity = "low" if is_private or self._is_for_developers else "medium"
        in_docstring = bisect_right(self._triple_quotes, hit.cited) % 2 == 1
        if hit.rule not in _SURE_RULES and (in_docstring or is_documentation(self._file.path)):
            report.severity = "low"
        if hit.rule == "private-key" and is_for_tests(self._file.path):
            report.severity = "low"
        if hit.rule != "provider-token" and (report.severity == "low" or self._file.in_test):
            mark_decision(report, "throwaway secrets")
        return report

    def _find_suppression(self, line: int) -> str | None:
        allowed = _ALLOWED.search(self._outline.lines[line - 1])
        return allowed[0] if allowed else None

    def _cite(self, hit: Hit) -> Citation:
        outline = self._outline
        line = self.find_line(hit)
        excerpt_lines = list_excerpt_lines(outline, line)
        spans = [self._line_span(number, self._line_starts[number - 1], EXCERPT_WIDTH) for number in excerpt_lines]
        quote_start = self._line_starts[line - 1]
        if len(outline.lines[line - 1]) > MAX_QUOTE:
            quote_start = max(quote_start, hit.cited - MAX_QUOTE // 3)
        quote, *excerpt = self._show([self._line_span(line, quote_start, MAX_QUOTE), *spans])
        context = outline.context(line)
        return Citation(
            path=self._file.path,
            line=outline.file_line(line),
            quote=quote.strip(),
            grounded=True,
            blob=self._blob,
            anchor=self._anchor(line),
            symbol=context.symbol,
            preamble=context.preamble,
            excerpt="\n".join(excerpt),
            excerpt_line=outline.file_line(excerpt_lines[0]),
        )

    def _line_span(self, line: int, start: int, width: int) -> tuple[int, int]:
        return start, min(start + width, self._line_starts[line] - 1)

    def _show(self, spans: list[tuple[int, int]]) -> list[str]:
        """Return these parts of the text, without their hits and without whatever else may be a secret."""
        hide = make_masker(self._file.text[start:end] for start, end in spans)
        return [_LONG_WORD.sub(_mask_if_mixed, hide(self._without_hits(start, end))) for start, end in spans]

    def _without_hits(self, start: int, end: int) -> str:
        text = self._file.text
        pieces = []
        index = bisect_right(self._hits, start, key=lambda hit: hit.end)
        while index < len(self._hits) and self._hits[index].start < end:
            pieces += [text[start : self._hits[index].start], MASK]
            start = self._hits[index].end
            index += 1
        return "".join(pieces) + text[start:end]


def _mask_if_mixed(word: re.Match[str]) -> str:
    return MASK if sum(map(str.isdigit, word[0])) > 1 else word[0]
