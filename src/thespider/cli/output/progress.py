"""An audit's progress on stderr: a bar in a terminal, and an occasional line in a log."""

import os
import shutil
import sys
import time
from collections import Counter
from collections.abc import Sequence

from thespider.agent.audit.listener import AuditListener
from thespider.agent.checks.common import CheckedFinding
from thespider.agent.snapshot.scope import Scope
from thespider.cli.output.campaign import describe_revision
from thespider.cli.output.streams import CLEAR_LINE, print_stderr
from thespider.cli.output.tables import paint, shorten
from thespider.cli.output.verdict import progress_line
from thespider.schemas.campaigns import Campaign
from thespider.schemas.counts import counted
from thespider.schemas.plans import CampaignPlan

BAR_WIDTH = 24
BAR_SECONDS = 0.4
LOG_SECONDS = 15
QUIET_SECONDS = 300  # some CI services end a job that prints nothing for ten minutes


class ProgressPrinter(AuditListener):
    def __init__(self) -> None:
        self._has_bar = False
        self._started_at = time.monotonic()
        self._shown_at = self._started_at
        self._logged = ""
        self._logged_at = self._started_at

    def on_message(self, text: str) -> None:
        print_stderr(text)

    def on_planned(self, plan: CampaignPlan, scope: Scope) -> None:
        head = plan.head
        paths = {part.path for planned in head.slices for part in planned.files}
        files = counted(len(paths), "changed file" if plan.base else "file")
        folder = f"{scope.top.name}/{plan.subfolder}" if plan.subfolder else scope.top.name
        revision = f", {describe_revision(head.branch, head.commit, head.dirty)}" if head.commit else ""
        print_stderr(f"Auditing {folder} for {plan.profile}: {files}{revision}")

    def on_work_started(self) -> None:
        self._has_bar = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._started_at = time.monotonic()
        self._shown_at = self._started_at

    def wants_progress(self) -> bool:
        return time.monotonic() - self._shown_at >= (BAR_SECONDS if self._has_bar else LOG_SECONDS)

    def on_progress(self, campaign: Campaign) -> None:
        self._shown_at = time.monotonic()
        if self._has_bar:
            sys.stderr.write(CLEAR_LINE + _render_bar(campaign, self._shown_at - self._started_at))
            sys.stderr.flush()
        else:
            self._log(progress_line(campaign))

    def on_work_ended(self) -> None:
        if self._has_bar:
            sys.stderr.write(CLEAR_LINE)
            sys.stderr.flush()
        self._has_bar = False

    def on_verify_started(self, verifiers: Sequence[str], unverifiable: int) -> None:
        if unverifiable:
            why = "that takes one that did not report it, and whose `files` allow it"
            print_stderr(f"No model can verify {counted(unverifiable, 'finding')}: {why}")
        if verifiers:
            print_stderr(f"Verifying findings with {', '.join(verifiers)}")

    def on_verified(self, results: Sequence[CheckedFinding]) -> None:
        verdicts = Counter[str]()
        unanswered = Counter[str]()
        self_checked = 0
        for checked in results:
            result = checked.result
            if not checked.recorded:
                unanswered[f"{result.model_code}: {result.reasoning}"] += 1
                continue
            if result.model_code in checked.finding["models"]:
                self_checked += 1
            guard = result.citation
            if result.verdict != "refuted":
                verdicts[result.verdict] += 1
            elif guard and checked.recorded["verdict"]["counts"]:
                verdicts["refuted"] += 1
                quote = " ".join((guard.quote or "").split())
                print_stderr(f"  finding {checked.finding['id']} is refuted by {guard.path}:{guard.line}: {quote:.100}")
            else:
                verdicts["refuted with no guard that exists, which counts for nothing"] += 1

        line = f"Verified {counted(verdicts.total(), 'finding')}"
        if verdicts:
            line += ": " + "; ".join(f"{count:,} {verdict}" for verdict, count in sorted(verdicts.items()))
        print_stderr(line)
        if self_checked:
            share = f"{self_checked:,} of them went to the model that reported them"
            print_stderr(f"  With no other model, {share}; --model adds one")
        for cause, count in unanswered.items():
            print_stderr(f"warning: {counted(count, 'finding')} could not be verified by {cause}")

    def _log(self, line: str) -> None:
        if line != self._logged or self._shown_at - self._logged_at >= QUIET_SECONDS:
            self._logged = line
            self._logged_at = self._shown_at
            print_stderr(f"{line}, after {_format_time(self._shown_at - self._started_at)}")


def _format_time(elapsed: float) -> str:
    minutes, seconds = divmod(int(elapsed), 60)
    return f"{minutes}:{seconds:02}"


def _render_bar(campaign: Campaign, elapsed: float) -> str:
    total = campaign["slice_count"]
    failed = campaign["failed"] - campaign["retryable"]
    done = campaign["completed"] + failed
    facts = [f"{done}/{total} slices", _format_time(elapsed)]
    if failed:
        facts.append(f"{failed} failed")
    if spent := campaign["usage"]["cost_usd"]:
        facts.append(f"${spent:.2f}")
    filled = BAR_WIDTH * done // max(total, 1)
    bar = paint("━" * filled, "green", sys.stderr) + paint("─" * (BAR_WIDTH - filled), "dim", sys.stderr)
    room = shutil.get_terminal_size().columns - BAR_WIDTH - 3
    return f"{bar}  {shorten('  '.join(facts), room)}"
