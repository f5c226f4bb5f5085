"""Finding the config and the campaign that the gate is about, and asking it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from thespider.agent.git.branches import BaseRef, resolve_base
from thespider.agent.git.repository import Repository
from thespider.agent.source.languages import is_lock_file, is_source, may_be_source
from thespider.cli.context import CommandContext
from thespider.client.config import Checkout, Config, require_checkout
from thespider.client.errors import UsageFailure
from thespider.schemas.enums import Profile

if TYPE_CHECKING:
    from thespider.schemas.campaigns import Campaign
    from thespider.schemas.gate import Gate


class NoRun(Exception):
    """With the reason. The commit has not been reviewed, which is never a pass."""


class Question:
    """About the folder `path`, and with `base` about the change since that."""

    def __init__(self, context: CommandContext, path: Path, base: str | None, profile: Profile | None) -> None:
        self._context = context
        self._path = path
        self._profile = profile
        self._repository = Repository.discover(path)
        self._base: BaseRef | None = resolve_base(self._repository, base) if base else None

    def about_campaign(self, campaign_id: int) -> "Gate":
        self._open(self._base.tip if self._base else None)
        return self._ask(campaign_id)

    def about_commit(self, name: str) -> "Gate":
        commit = self._commit(name)
        self._open(self._base.tip if self._base else None)
        campaign = self._newest_run(commit)
        # Without --base, a pull request must still not choose its project or profile by editing the config.
        merge_base, edited = campaign["base_commit"], self._context.checkout.config
        if not self._base and merge_base and self._repository and self._repository.commit(merge_base):
            checkout = self._checkout(merge_base)
            if checkout.config != edited:
                self._context.open_project(checkout)
                campaign = self._newest_run(commit)
        return self._ask(campaign["id"], profile_is_resolved=True)

    def _open(self, base: str | None) -> None:
        self._context.open_project(self._checkout(base))

    def _checkout(self, base: str | None) -> Checkout:
        if base and self._repository:
            from thespider.cli.base_config import checkout_at

            if checkout := checkout_at(self._repository, base, self._path):
                return checkout
        return require_checkout(self._path)

    def _ask(self, campaign_id: int, *, profile_is_resolved: bool = False) -> "Gate":
        gate = self._context.api.campaigns.gate(self._context.project_id, campaign_id)
        campaign = gate["campaign"]
        if self._profile not in (None, campaign["profile"]):
            raise UsageFailure(f"campaign {campaign['id']} looked for {campaign['profile']}, not {self._profile}")
        if not profile_is_resolved:
            self._context.resolve_profile(self._profile, campaign["profile"])
        return gate

    def _commit(self, name: str) -> str:
        """A hash, or in a folder that does not have the commit, its first characters."""
        is_hash = re.fullmatch("[0-9a-fA-F]{7,64}", name)
        known = self._repository and self._repository.commit(name)
        if known and (not is_hash or known.startswith(name.lower())):  # a tag can be named like another commit
            return known
        if not is_hash:
            raise UsageFailure(f"--commit {name} names no commit")
        return name.lower()

    def _newest_run(self, commit: str) -> "Campaign":
        context = self._context
        profile = context.resolve_profile(self._profile)
        runs = context.api.campaigns.list(context.project_id, kind="run", profile=profile, commit=commit, limit=500)
        if len({run["commit"] for run in runs}) > 1:
            raise UsageFailure(f"several commits start with {commit}; give the whole hash")
        why_not = ""
        for run in runs:
            if not (shortfall := self._shortfall(run, context.checkout.config)):
                return run
            why_not = why_not or f"; campaign {run['id']} {shortfall}"
        raise NoRun(f"no {profile} run has reviewed commit {commit[:12]}{why_not}")

    def _shortfall(self, run: "Campaign", config: Config) -> str | None:
        """Why this run does not speak for the commit."""
        top = self._repository.root if self._repository else self._context.checkout.root
        if run["dirty"]:
            return "had uncommitted edits"
        if not self._path.is_relative_to(top / (run["subfolder"] or "")):
            return f"covers only {run['subfolder']}, which you can name as PATH"
        if self._base and run["base_commit"] != self._merge_base(run):
            return "did not start from this base"
        if run["base_commit"] == run["commit"]:
            return "compared the commit with itself"
        if self._left_out_models(run, config):
            return "left out the config's language models"
        return None

    def _merge_base(self, run: "Campaign") -> str:
        assert self._repository and self._base
        return self._repository.ask("merge-base", "--end-of-options", run["commit"] or "", self._base.tip) or "none"

    def _left_out_models(self, run: "Campaign", config: Config) -> bool:
        """As `--scanners-only` does. A model takes all program source, unless its `files` say otherwise."""
        wanted = {model.code for model in config.models if model.agent != "scanner" and not model.files}
        if not wanted:
            return False
        campaigns = self._context.api.campaigns
        project_id = self._context.project_id
        if wanted <= {one["model_code"] for one in campaigns.slices(project_id, run["id"])}:
            return False
        coverage = campaigns.coverage(project_id, run["id"])
        files = coverage["reviewed"] + coverage["pending"] + sum(map(len, coverage["failed"].values()))
        # Only its content tells a manifest from other YAML, so after that flag all of it counts.
        options = run.get("options")
        needs_model = may_be_source if options and options["scanners_only"] else is_source
        data = [path for path in coverage["secrets_only"] if is_lock_file(path) or not needs_model(path)]
        return bool(files > len(data))
