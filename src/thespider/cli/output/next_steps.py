"""The commands that `run` suggests at its end. Each works as printed, whatever flags the run had."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from thespider.agent.audit.options import EXAMPLE_MODEL
from thespider.agent.audit.results import AuditResult
from thespider.agent.runners.reviewers import is_scanner
from thespider.agent.runners.scanners.registry import SAST, create_scanner
from thespider.cli.context import CommandContext
from thespider.cli.output.campaign import list_unassigned
from thespider.client import pages
from thespider.client.config import Model
from thespider.schemas.campaigns import CoverageReport, Slice
from thespider.schemas.findings import FindingRecord
from thespider.schemas.money import DEFAULT_BUDGET_USD

Step = tuple[str, str]  # a command, and what it is for


class NextSteps:
    def __init__(self, context: CommandContext, result: AuditResult, *, trust: bool) -> None:
        self._context = context
        self._result = result
        self._campaign = result.campaign
        self._trust = trust

    def resume_from_here(self) -> str:
        return " && ".join([*self._enter_checkout(), self._resume()])

    def suggest(
        self, coverage: CoverageReport, slices: Sequence[Slice], findings: Sequence[FindingRecord]
    ) -> Iterator[Step]:
        for command in self._enter_checkout():
            yield command, ""
        yield from self._steps_to_finish(slices)
        if findings:
            yield self._command("findings", "show", findings[0]["id"]), "read the first finding"
            yield self._command("findings", "list", "--actionable", *self._profile_flags()), "list them all"
        if findings and (base := self._result.options.base) and self._result.reason == "terminal":
            gate = self._command("gate", "--campaign", self._campaign["id"], f"--base={base}")
            yield gate, "list only those that the change adds"
        if all(is_scanner(runner.model) for runner in self._result.reviewers.runners):
            yield self._audit_again("review", "start"), "have your coding agent run this to review it, with no key"
            yield self._run_again("--model", EXAMPLE_MODEL), "or add a model, for the flaws that no scanner sees"
        if unreviewed := list_unassigned(coverage):
            if self._would_sast_take(unreviewed):
                yield self._command("init", "--model", SAST), "or add the free scanner that reads them"
            else:
                yield "# a scanner of your own can review it too; see docs/scanners.md", ""
            if set(unreviewed) <= set(coverage["secrets_only"]):
                yield self._run_again("--scanners-only"), "or accept the secret scan as enough"
        if "unscannable" in coverage["failed"] or len(unreviewed) < len(coverage["failed"].get("no_reviewer", ())):
            yield "# to pass without a file that cannot be read, add it to `exclude` in the config", ""
        yield self._command("open"), "browse and triage in your browser"

    def _would_sast_take(self, paths: Sequence[str]) -> bool:
        reviewers = self._result.reviewers
        if any(runner.model.code == SAST for runner in reviewers.runners):
            return False
        sast = create_scanner(Model(code=SAST, agent="scanner"))
        return any(sast.takes(path, reviewers.profile) for path in paths)

    def _steps_to_finish(self, slices: Sequence[Slice]) -> Iterator[Step]:
        unpaid = [part["message"] or "" for part in slices if part["failure"] == "budget"]
        spend_more = self._resume("--budget-usd", DEFAULT_BUDGET_USD)
        if self._result.reason != "terminal":  # though the campaign may have ended since
            yield self._resume(), "go on where this stopped"
        elif any("monthly budget" in message for message in unpaid):
            page = self._context.api.url + pages.workspace_settings(self._context.project["workspace_id"])
            yield f"# nothing paid runs until next month, unless an admin raises the monthly budget: {page}", ""
            yield spend_more, "after that, review the rest"
        elif unpaid:
            yield spend_more, "spend more, and review the rest"
        elif any(part["status"] == "failed" and part["failure"] != "no_reviewer" for part in slices):
            yield self._command("campaigns", "show", self._campaign["id"]), "see what failed, and why"

    def _enter_checkout(self) -> list[str]:
        root = self._context.checkout.root
        return [] if Path.cwd().is_relative_to(root) else [f"cd {shlex.quote(click.format_filename(root))}"]

    def _resume(self, *flags: object) -> str:
        return self._command("run", "--resume", self._campaign["id"], *flags, *self._config_flags())

    def _run_again(self, *flags: str) -> str:
        return f"{self._audit_again('run')} {shlex.join(flags)}"

    def _audit_again(self, *command: str) -> str:
        """Return the command that audits the same code, from here or else from the config's folder."""
        root = self._context.checkout.root
        scope = self._result.scope
        start = Path.cwd() if Path.cwd().is_relative_to(root) else root
        relative = os.path.relpath(scope.top / scope.rules.subfolder, start)
        path = [] if relative == "." else [click.format_filename(relative)]
        return self._command(*command, *path, *self._config_flags(), *self._profile_flags())

    def _config_flags(self) -> list[str]:
        """Return the flags that choose the config. They are needed to read a campaign, so it cannot keep them."""
        flags = []
        if self._result.options.base:
            flags.append(f"--base={self._result.options.base}")
        if self._trust:
            flags.append("--trust")
        return flags

    def _profile_flags(self) -> list[str]:
        usual = self._context.checkout.config.profile or self._context.project["mode"]
        return [] if self._campaign["profile"] == usual else ["--profile", self._campaign["profile"]]

    def _command(self, *words: object) -> str:
        return command_line(self._context, *words)


def command_line(context: CommandContext, *words: object) -> str:
    """Return a command of ours that uses the same logins as the running one."""
    logins = context.logins
    auth = [] if logins.is_default else ["--auth", click.format_filename(logins.path.absolute())]
    return shlex.join(["thespider", *auth, *map(str, words)])
