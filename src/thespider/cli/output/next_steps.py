"""The commands that `run` suggests at its end. Each works as printed, whatever flags the run had."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.cli.context import CommandContext
from thespider.cli.options import DEFAULT_BUDGET_USD
from thespider.client import pages
from thespider.schemas.campaigns import Campaign, CoverageReport, Slice
from thespider.schemas.findings import FindingRecord

EXAMPLE_MODEL = "anthropic/claude-sonnet-5"

Step = tuple[str, str]  # a command, and what it is for


@dataclass(frozen=True, kw_only=True)
class NextSteps:
    context: CommandContext
    campaign: Campaign
    folder: Path  # that was audited
    base: str | None
    trust: bool
    stopped: bool  # before its verdict, though the campaign may have ended since

    def resume_from_here(self) -> str:
        return " && ".join([*self._way_to_the_checkout(), self._resume()])

    def after(
        self, coverage: CoverageReport, slices: Sequence[Slice], panel: Reviewers, findings: Sequence[FindingRecord]
    ) -> Iterator[Step]:
        for command in self._way_to_the_checkout():
            yield command, ""
        yield from self._to_finish(slices)
        if findings:
            yield self._command("findings", "show", findings[0]["id"]), "read the first finding"
            yield self._command("findings", "list", "--actionable", *self._profile()), "list them all"
        if all(is_scanner(runner.model) for runner in panel.runners):
            yield self._again("--model", EXAMPLE_MODEL), "add a model, for any language"
        if unreviewed := coverage["failed"].get("no_reviewer"):
            yield "# a free scanner such as Semgrep can review it too; see docs/scanners.md", ""
            if set(unreviewed) <= set(coverage["secrets_only"]):
                yield self._again("--scanners-only"), "or accept the secret scan as enough"
        yield self._command("open"), "browse and triage in your browser"

    def _to_finish(self, slices: Sequence[Slice]) -> Iterator[Step]:
        unpaid = [part["message"] or "" for part in slices if part["failure"] == "budget"]
        spend_more = self._resume("--budget-usd", DEFAULT_BUDGET_USD)
        if self.stopped:
            yield self._resume(), "go on where this stopped"
        elif any("monthly budget" in message for message in unpaid):
            page = self.context.api.url + pages.workspace_settings(self.context.project["workspace_id"])
            yield f"# nothing paid runs until next month, unless an admin raises the monthly budget: {page}", ""
            yield spend_more, "after that, review the rest"
        elif unpaid:
            yield spend_more, "spend more, and review the rest"
        elif any(part["status"] == "failed" and part["failure"] != "no_reviewer" for part in slices):
            yield self._command("campaigns", "show", self.campaign["id"]), "see what failed, and why"

    def _way_to_the_checkout(self) -> list[str]:
        root = self.context.checkout.root
        return [] if Path.cwd().is_relative_to(root) else [f"cd {shlex.quote(click.format_filename(root))}"]

    def _resume(self, *flags: object) -> str:
        return self._command("run", "--resume", self.campaign["id"], *flags, *self._choice_of_config())

    def _again(self, *flags: str) -> str:
        """The command that audits the same code, from here or else from the config's folder."""
        root = self.context.checkout.root
        relative = os.path.relpath(self.folder, Path.cwd() if Path.cwd().is_relative_to(root) else root)
        path = [] if relative == "." else [click.format_filename(relative)]
        return self._command("run", *path, *self._choice_of_config(), *self._profile(), *flags)

    def _choice_of_config(self) -> list[str]:
        """The flags that are needed before a campaign can be read, so that it cannot keep them."""
        flags = [f"--base={self.base}"] if self.base else []
        return [*flags, "--trust"] if self.trust else flags

    def _profile(self) -> list[str]:
        usual = self.context.checkout.config.profile or self.context.project["mode"]
        return [] if self.campaign["profile"] == usual else ["--profile", self.campaign["profile"]]

    def _command(self, *words: object) -> str:
        logins = self.context.logins
        auth = [] if logins.is_default else ["--auth", click.format_filename(logins.path.absolute())]
        return shlex.join(["thespider", *auth, *map(str, words)])
