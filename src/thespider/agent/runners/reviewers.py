"""Who reviews a campaign, and for what."""

import hashlib
from collections.abc import Sequence

import msgspec

from thespider.agent.prompts import ReviewPass, select_passes
from thespider.agent.runners.base import Runner
from thespider.agent.runners.registry import create_runner
from thespider.agent.runners.scanners.registry import DEFAULT_SCANNERS
from thespider.agent.snapshot.skip_rules import compile_patterns
from thespider.client.config import Bucket, Config, Model
from thespider.schemas.enums import Profile


def is_scanner(model: Model) -> bool:
    return model.agent == "scanner"


def runner_key(runner: Runner) -> str:
    """Hash a runner's version and settings, so that the server learns only whether they have changed."""
    return hashlib.sha256(runner.identity().encode()).hexdigest()[:32]


class Reviewers(msgspec.Struct, frozen=True, kw_only=True):
    profile: Profile
    runners: Sequence[Runner]
    passes: Sequence[ReviewPass]  # the general one first
    notes: str | None
    buckets: Sequence[Bucket]
    scanners_only: bool  # the secret scan is enough for program source
    redact: bool

    @classmethod
    def from_config(
        cls,
        config: Config,
        profile: Profile,
        depth: str,
        *,
        added: Sequence[Model] = (),
        scanners_only: bool = False,
        redact: bool = False,
    ) -> "Reviewers":
        """Combine the `added` models with the config's, or with the default scanners if it has none."""
        # Name a bad pattern before a runner trips over it.
        for model in config.models:
            compile_patterns(model.files)
        for review_pass in config.passes:
            compile_patterns(review_pass.paths)
        listed = [model for model in config.models if is_scanner(model) or not scanners_only] or DEFAULT_SCANNERS
        by_code = {model.code: model for model in (*added, *listed)}
        return cls(
            profile=profile,
            runners=[create_runner(model) for model in by_code.values()],
            passes=select_passes(profile, depth, config.passes),
            notes=config.notes,
            buckets=config.buckets,
            scanners_only=scanners_only,
            redact=redact,
        )

    def with_runner(self, runner: Runner) -> "Reviewers":
        """Return these reviewers, with that runner in place of the one of its code."""
        runners = [runner if other.model.code == runner.model.code else other for other in self.runners]
        return msgspec.structs.replace(self, runners=runners)
