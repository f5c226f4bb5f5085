"""What a caller can choose about `refine`."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from thespider.schemas.money import DEFAULT_BUDGET_USD


class RefineOptions(msgspec.Struct, frozen=True, kw_only=True):
    fixer: str | None = None  # a model's code; by default the config's first language model
    test: str | None = None  # the shell line that runs the tests
    test_network: bool = False
    test_env: Sequence[str] = ()  # names of the variables that the tests may see
    hidden_paths: Sequence[Path] = ()  # files that the tests must not see, such as the logins
    campaign_id: int | None = None  # fix only what that campaign sighted
    finding_ids: Sequence[int] = ()  # fix only these
    model_codes: Sequence[str] = ()  # reviewers besides the config's
    scanners_only: bool = False  # audit with no language model
    max_rounds: int = 3
    budget_usd: float = DEFAULT_BUDGET_USD
