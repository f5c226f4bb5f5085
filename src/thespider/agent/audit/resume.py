"""Getting back the reviewers and the code of a campaign that was started earlier."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from thespider.agent.audit.options import AuditOptions
from thespider.agent.audit.saved_runs import SavedRun
from thespider.agent.audit.target import choose_reviewers, resolve_added_models
from thespider.agent.audit.wait import has_ended
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.runners.scanners.registry import DEFAULT_SCANNERS
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.client.config import Checkout, Config
from thespider.client.errors import UsageFailure
from thespider.schemas.campaigns import Campaign, Slice


def require_resumable(campaign: Campaign) -> None:
    if campaign["kind"] in ("import", "base"):
        raise UsageFailure(f"campaign {campaign['id']} is no run, so it cannot be resumed")
    options = campaign.get("options")
    if options and options.get("host_model"):
        remedy = f"`thespider review start --resume {campaign['id']}` goes on with it"
        raise UsageFailure(f"the slices of campaign {campaign['id']} are for a host agent; {remedy}")


def restore_reviewers(
    campaign: Campaign, unfinished: Sequence[Slice], config: Config, options: AuditOptions, saved_run: SavedRun
) -> Reviewers:
    """Return reviewers for the unfinished slices. A model that has nothing left to do need not run on this machine."""
    needed = {unfinished_slice["model_code"] for unfinished_slice in unfinished}
    codes = list(options.model_codes)
    codes += [scanner.code for scanner in DEFAULT_SCANNERS if scanner.code in needed]
    saved_models = saved_run.load_models()
    stored_options = campaign.get("options")
    if saved_models is None and stored_options:
        codes += [code for code in stored_options.get("models", []) if options.verify or code in needed]

    added_models = (saved_models or []) + resolve_added_models(config, codes, options)
    reviewers = choose_reviewers(config, added_models, options)
    missing = needed - {runner.model.code for runner in reviewers.runners}
    if missing:
        raise UsageFailure(f"campaign {campaign['id']} still needs {min(missing)}; name it in the config or by --model")
    return msgspec.structs.replace(reviewers, notes=campaign["notes"])


def restore_scope(campaign: Campaign, checkout: Checkout) -> Scope:
    top = Scope.of(checkout.root, checkout.root, ()).top
    scope = Scope.of(checkout.root, top / (campaign["subfolder"] or ""), campaign["exclude"])
    options = campaign.get("options")
    return msgspec.structs.replace(scope, base_tip=options.get("base_tip") if options else None)


def restore_snapshots(campaign: Campaign, scope: Scope, saved_run: SavedRun, workdir: Path) -> SnapshotPair | None:
    """Return the code that the campaign reviews, or None if that is lost but the campaign has ended."""
    if saved_run.load_models() is not None:
        return saved_run.load_snapshots(workdir)
    if campaign["commit"] and not campaign["dirty"]:
        return SnapshotPair.freeze(scope, workdir, campaign["commit"], campaign["base_commit"])
    if has_ended(campaign):
        return None
    raise UsageFailure(
        f"campaign {campaign['id']} reviews uncommitted files, and this machine has no copy of them; "
        "start a new run, which reuses the finished slices"
    )
