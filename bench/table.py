"""Rows of figures, and printing them."""

import sys
from dataclasses import dataclass

HEADINGS = ("What", "ms", "CPU ms", "Floor ms", "Floor", "Ratio", "Target ms", "Peak MB", "Note")
_WIDTHS = (-58, 8, 8, 8, -13, 6, 12, 7, 0)
MAX_GROWTH = 12


def figure(value):
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


@dataclass
class Row:
    label: str
    ms: float
    cpu_ms: float
    floor_ms: float
    floor: str
    target_ms: float | None
    peak_mb: float
    note: str

    @property
    def missed(self):
        return self.target_ms is not None and self.ms > self.target_ms

    def cells(self):
        target = "" if self.target_ms is None else figure(self.target_ms) + (" missed" if self.missed else "")
        times = map(figure, (self.ms, self.cpu_ms, self.floor_ms))
        ratio = figure(self.ms / self.floor_ms)
        return self.label, *times, self.floor, ratio, target, f"{self.peak_mb:.0f}", self.note


class Tables:
    """Plain lines appear as they are measured: on stdout, or on stderr if stdout is to have Markdown."""

    def __init__(self, markdown):
        self.markdown, self.sections, self.growths, self.failures = markdown, {}, [], []

    def say(self, text):
        print(text, file=sys.stderr if self.markdown else sys.stdout, flush=True)

    def begin(self, title):
        self.title = title
        self.sections.setdefault(title, [])
        self._line((f"\n{title.upper():58}", *HEADINGS[1:]))

    def add(self, row):
        self.sections[self.title].append(row)
        self._line(row.cells())

    def _line(self, cells):
        padded = (cell.ljust(-n) if n < 0 else cell.rjust(n) for cell, n in zip(cells, _WIDTHS, strict=True))
        self.say(" ".join(padded).rstrip())

    def fail(self, label, error):
        self.failures.append(f"{self.title}: {label}")
        self.say(f"{label} FAILED: {error!r:.500}")

    def growth(self, label, smaller, larger):
        """`larger` had ten times the input."""
        if smaller and larger:
            self.growths.append((label, smaller, larger))

    def steepest(self, smaller, larger, count=5):
        """Adds the rows that grew most between two sizes, and all that grew too much."""
        pairs = [
            (f"{title}: {row.label}", before, row)
            for title, rows in self.sections.items()
            if title.endswith(f", {larger}")
            for row in rows
            for before in self.sections.get(title.removesuffix(larger) + smaller, ())
            if before.label == row.label
        ]
        pairs.sort(key=lambda pair: pair[1].ms / pair[2].ms)
        self.growths += pairs[: max(count, sum(row.ms > MAX_GROWTH * before.ms for _, before, row in pairs))]

    def finish(self, remarks):
        growths = [
            (label, figure(one.ms), figure(ten.ms), f"{ten.ms / one.ms:.1f}", f"{ten.cpu_ms / one.cpu_ms:.1f}",
             f"{MAX_GROWTH}{' missed' * (ten.ms > MAX_GROWTH * one.ms)}")
            for label, one, ten in self.growths
        ]  # fmt: skip
        aimed = [(title, row) for title, rows in self.sections.items() for row in rows if row.target_ms]
        missed = [(f"{title}: {row.label}", *row.cells()[1:]) for title, row in aimed if row.missed]
        remarks = [*remarks, f"{len(aimed) - len(missed)} of {len(aimed)} timing targets hold."]
        remarks += [f"Failed: {failure}." for failure in self.failures]
        if self.markdown:
            print("\n".join(remarks))
            _markdown("Missed targets", HEADINGS, missed)
            _markdown("Ten times the input", ("What", "ms", "Tenfold ms", "Growth", "CPU growth", "Target"), growths)
            for title, rows in self.sections.items():
                _markdown(title.capitalize(), HEADINGS, [row.cells() for row in rows])
        for label, one, ten, growth, cpu_growth, target in growths:
            self.say(f"Tenfold, {label}: {one} to {ten} ms, {growth} times (CPU {cpu_growth}), target {target}")
        for cells in missed:
            self._line(cells)
        self.say("\n".join(remarks))


def _markdown(title, headings, rows):
    if rows:
        rule = ["---" if heading in ("What", "Floor", "Note") else "--:" for heading in headings]
        print(f"\n### {title}\n", *(f"| {' | '.join(cells)} |" for cells in (headings, rule, *rows)), sep="\n")
