"""From the arguments of `review`, or of its MCP tools, to a host agent's review."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from thespider.agent.audit.options import AuditOptions, Depth
from thespider.agent.audit.target import freeze_folder, project_root
from thespider.agent.review.records import ReviewRecord
from thespider.agent.review.service import HostReview
from thespider.agent.runners.llm.host import host_model_code
from thespider.cli.commands.audit.run_setup import find_trusted_checkout, open_campaign
from thespider.cli.commands.first_run import set_up_in_home
from thespider.cli.context import CommandContext
from thespider.cli.output.progress import ProgressPrinter
from thespider.client.errors import UsageFailure
from thespider.schemas.enums import Profile, Severity


class _ScannerProgress(ProgressPrinter):
    """Prints no count of slices. It would include the scanners', and the agent is told of its own."""

    def on_work_started(self) -> None:
        self.on_message("The scanners go first. On a large repository that can take minutes.")

    def wants_progress(self) -> bool:
        return False


def start_review(
    context: CommandContext,
    *,
    path: Path,
    model: str | None,
    profile: Profile | None,
    depth: Depth | None,
    base: str | None,
    fail_on: Sequence[Severity],
    fresh: bool,
    redact: bool,
    resume: int | None = None,
    trust: bool = False,
) -> HostReview:
    options = AuditOptions(depth=depth or "quick", base=base, fail_on=fail_on, fresh=fresh, redact=redact)
    if resume:
        campaign = open_campaign(context, path, resume, base, trust=trust)
        context.resolve_profile(None, campaign["profile"])
        options = options.for_resuming(campaign, ())
        return HostReview.join(context.api, context.project, context.checkout, campaign, options, _ScannerProgress())

    options = msgspec.structs.replace(options, host_model=host_model_code(model))
    checkout, base_ref = find_trusted_checkout(context, path, base, trust=trust)
    with freeze_folder(path, checkout, options, base_ref) as target:
        context.open_project(checkout or set_up_in_home(context, project_root(path, None)), create_local_account=True)
        options = msgspec.structs.replace(options, profile=context.resolve_profile(profile))
        return HostReview.start(context.api, context.project, context.checkout, target, options, _ScannerProgress())


def open_review(context: CommandContext, record: ReviewRecord) -> HostReview:
    if context.open_project(record.checkout)["uid"] != record.project["uid"]:
        problem = f"the project of campaign {record.campaign_id} is gone; `thespider review start` begins again"
        raise UsageFailure(problem, "review_not_found")
    context.resolve_profile(None, record.options.profile)
    return HostReview(context.api, record, _ScannerProgress())
