"""A campaign's progress on stderr: a bar in a terminal, and an occasional line in a log."""

import os
import shutil
import sys
import time
from typing import TYPE_CHECKING

from thespider.cli.output.streams import print_stderr
from thespider.cli.output.tables import paint, shorten
from thespider.cli.verdict import progress_line

if TYPE_CHECKING:
    from thespider.schemas.campaigns import Campaign

BAR_WIDTH = 24
BAR_SECONDS = 0.4
LOG_SECONDS = 15


class Progress:
    def __init__(self) -> None:
        self._live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._started = self._shown = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self._shown >= (BAR_SECONDS if self._live else LOG_SECONDS)

    def show(self, campaign: "Campaign") -> None:
        self._shown = time.monotonic()
        if not self._live:
            sys.stderr.write(f"{progress_line(campaign)}\n")
            return
        failed, total = campaign["failed"] - campaign["retryable"], campaign["slice_count"]
        done, spent = campaign["completed"] + failed, campaign["usage"]["cost_usd"]
        filled = BAR_WIDTH * done // max(total, 1)
        minutes, seconds = divmod(int(self._shown - self._started), 60)
        facts = [f"{done}/{total} slices", f"{minutes}:{seconds:02}", f"{failed} failed" * bool(failed)]
        text = "  ".join(filter(None, [*facts, f"${spent:.2f}" if spent else ""]))
        bar = paint("━" * filled, "green", sys.stderr) + paint("─" * (BAR_WIDTH - filled), "dim", sys.stderr)
        sys.stderr.write(f"\r\x1b[K{bar}  {shorten(text, shutil.get_terminal_size().columns - BAR_WIDTH - 3)}")
        sys.stderr.flush()

    def say(self, text: str) -> None:
        self.clear()
        print_stderr(text)

    def clear(self) -> None:
        if self._live:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()
