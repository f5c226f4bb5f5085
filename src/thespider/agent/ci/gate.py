"""Finding the run that speaks for a commit at the gate."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from thespider.agent.git.branches import BaseRef
from thespider.agent.git.repository import Repository
from thespider.agent.source.languages import is_lock_file, is_source, may_be_source
from thespider.client.api import Api
from thespider.client.config import Checkout
from thespider.client.errors import UsageFailure
from thespider.schemas.enums import Profile

if TYPE_CHECKING:
    from thespider.schemas.campaigns import Campaign

_MAX_RUNS = 500  # of one commit


class NoRun(Exception):
    """The commit has not been reviewed, which is never a pass. The message says why."""


def resolve_commit(repository: Repository | None, name: str) -> str:
    """Return the commit's hash, or in a folder that does not have the commit, its first characters."""
    is_hash = re.fullmatch("[0-9a-fA-F]{7,64}", name)
    known = repository.commit(name) if repository else None
    if known and (not is_hash or known.startswith(name.lower())):  # a tag can be named like another commit
        return known
    if not is_hash:
        raise UsageFailure(f"--commit {name} names no commit")
    return name.lower()


class RunFinder:
    """Finds runs that cover the folder `path`, and with a `base` the change since that."""

    def __init__(
        self,
        api: Api,
        project_id: int,
        checkout: Checkout,
        *,
        path: Path,
        repository: Repository | None,
        base: BaseRef | None,
    ) -> None:
        self._api = api
        self._project_id = project_id
        self._checkout = checkout
        self._path = path
        self._repository = repository
        self._base = base

    def find_newest(self, commit: str, profile: Profile) -> "Campaign":
        """Return the newest full run of the commit, or raise NoRun."""
        runs = self._api.campaigns.list(self._project_id, kind="run", profile=profile, commit=commit, limit=_MAX_RUNS)
        if len({run["commit"] for run in runs}) > 1:
            raise UsageFailure(f"several commits start with {commit}; give the whole hash")
        why_not = ""
        for run in runs:
            shortfall = self._find_shortfall(run)
            if not shortfall:
                return run
            if not why_not:
                why_not = f"; campaign {run['id']} {shortfall}"
        raise NoRun(f"no {profile} run has reviewed commit {commit[:12]}{why_not}")

    def _find_shortfall(self, run: "Campaign") -> str | None:
        """Say why this run does not speak for the commit, if it does not."""
        top = self._repository.root if self._repository else self._checkout.root
        if run["dirty"]:
            return "had uncommitted edits"
        if not self._path.is_relative_to(top / (run["subfolder"] or "")):
            return f"covers only {run['subfolder']}, which you can name as PATH"
        if self._base and not self._starts_from_base(run):
            return "did not start from this base"
        if run["base_commit"] == run["commit"]:
            return "compared the commit with itself"
        if self._left_out_models(run):
            return "left out the config's language models"
        return None

    def _starts_from_base(self, run: "Campaign") -> bool:
        assert self._repository and self._base
        merge_base = self._repository.ask("merge-base", "--end-of-options", run["commit"] or "", self._base.tip)
        return bool(merge_base) and run["base_commit"] == merge_base

    def _left_out_models(self, run: "Campaign") -> bool:
        """Whether it did as `--scanners-only` does. A model takes all source, unless its `files` say otherwise."""
        models = self._checkout.config.models
        wanted = {model.code for model in models if model.agent != "scanner" and not model.files}
        if not wanted:
            return False
        slices = self._api.campaigns.slices(self._project_id, run["id"])
        if wanted <= {part["model_code"] for part in slices}:
            return False
        coverage = self._api.campaigns.coverage(self._project_id, run["id"])
        failed = sum(len(paths) for paths in coverage["failed"].values())
        file_count = coverage["reviewed"] + coverage["pending"] + failed
        # Only its content tells a manifest from other YAML, so after that flag all of it counts.
        options = run.get("options")
        needs_model = may_be_source if options and options["scanners_only"] else is_source
        data_files = [path for path in coverage["secrets_only"] if is_lock_file(path) or not needs_model(path)]
        return file_count > len(data_files)
