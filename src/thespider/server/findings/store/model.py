"""A finding as the database holds it, and how its columns follow from its reports."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from functools import lru_cache

from thespider.matching import Likelihood, ReportSummary, ReviewerStats, canonical, likelihood
from thespider.schemas.enums import PROFILES, SEVERITIES, Status
from thespider.schemas.plans import TrackedLocation
from thespider.schemas.reports import Citation

MAX_LABELS, LABEL_BYTES = 64, 8
MAX_OTHER_ANCHORS = 20
DISMISSING = ("accepted", "wont_fix", "false_positive")
PROFILE_BITS = {profile: 1 << position for position, profile in enumerate(PROFILES)}  # as `profile_bit` in SQL


@dataclass(slots=True, eq=False)
class FindingRow:
    """The columns of `findings`, in their order, and then what is loaded beside them."""

    id: int
    project_id: int
    first_campaign_id: int
    last_campaign_id: int
    first_seen_at: datetime
    last_seen_at: datetime
    created_at: datetime
    updated_at: datetime
    likelihood: float = 0
    severity: int = 0
    profiles: int = 0
    workspace_id: str = ""
    status: Status = "new"
    search: bytes = b""
    labels: bytes = b""
    bucket_code: str = ""
    categories: Sequence[str] = ()
    branches: Sequence[str] = ()
    fingerprint: str = ""
    title: str = ""
    report_count: int = 0
    models: Sequence[str] = ()
    passes: Sequence[str] = ()
    primary_file: str | None = None
    primary_line: int | None = None
    home_branch: str = ""
    placed_by: int | None = None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    quote: str | None = None
    grounded: bool | None = None
    blob: str | None = None
    anchor: str | None = None
    symbol: str | None = None
    current_reports: Sequence[int] = ()
    reviewers: dict[str, bool] = field(default_factory=dict)
    merged_into: int | None = None
    pinned: bool = False
    confirmed: bool | None = None
    suppression: str | None = None
    notes: str | None = None
    status_changed_at: datetime | None = None
    fixed_at_branch: str | None = None
    resumes_as: Status | None = None
    missing_from: str | None = None
    dismissed_code: dict[str, list[str]] | None = None
    other_anchors: Sequence[str] = ()
    decided_edits: Sequence[str] = ()
    branch_only: bool = False

    gists: dict[int, ReportSummary] = field(default_factory=dict)  # `current_reports` by id, once they are read
    # Findings that a person merged into this one. The matcher still sees each alone, so that the merge sticks.
    parts: Sequence["FindingRow"] = ()

    @property
    def place(self) -> Citation | None:
        if self.path is None:
            return None
        return Citation(
            path=self.path,
            line=self.line,
            end_line=self.end_line,
            quote=self.quote,
            grounded=self.grounded,
            blob=self.blob,
            anchor=self.anchor,
            symbol=self.symbol,
        )

    @property
    def is_suppressed(self) -> bool:
        """Accepted because of a comment or a log, and by no person."""
        return self.status == "accepted" and self.confirmed is None

    @property
    def is_dismissed(self) -> bool:
        """A person has decided that its code may stay."""
        return self.status in DISMISSING and not self.is_suppressed

    def move_home(self, branch: str, default_branch: str) -> None:
        self.home_branch = branch
        self.branch_only = branch not in ("", default_branch)

    def remember(self, anchor: str | None) -> None:
        """Keep the anchor of another version of its code, by which a branch that has that version knows it."""
        if anchor and anchor not in self.other_anchors:
            self.other_anchors = [*self.other_anchors[1 - MAX_OTHER_ANCHORS :], anchor]

    def put_at(self, place: Citation) -> None:
        if place.anchor != self.anchor:
            self.remember(self.anchor)
        self.path, self.line, self.end_line, self.quote = place.path, place.line, place.end_line, place.quote
        self.grounded, self.blob, self.anchor, self.symbol = place.grounded, place.blob, place.anchor, place.symbol
        if place.path == self.primary_file:
            self.primary_line = place.line

    def count(self, gist: ReportSummary, pass_code: str) -> None:
        """Take a report into the columns that sum up all of them."""
        self.report_count += 1
        self.models = joined(self.models, [gist.reviewer])
        self.passes = joined(self.passes, [pass_code])
        self.categories = joined(self.categories, [category.casefold() for category in gist.categories])
        for citation in reversed(gist.files):
            self.cite(citation.path, citation.line)

    def cite(self, path: str, line: int | None) -> None:
        if self.primary_file is None or path <= self.primary_file:
            self.primary_file, self.primary_line = path, self.line if path == self.path else line

    def keep(self, gists: Mapping[int, ReportSummary], campaign_id: int | None = None) -> None:
        """Add reports, and let go of those that their reviewer has since made again, except in that campaign."""
        held = self.gists | dict(gists)
        newest: dict[str, int] = {}
        for gist in held.values():
            newest[gist.reviewer] = max(gist.campaign_id, newest.get(gist.reviewer, 0))
        self.gists = {id: gist for id, gist in held.items() if gist.campaign_id in (newest[gist.reviewer], campaign_id)}
        self.current_reports = list(self.gists)

    def reinstate(self, gists: Mapping[int, ReportSummary], campaign_id: int) -> None:
        """Let earlier reports, which that campaign reused, stand for their reviewers again."""
        reviewers = {gist.reviewer for gist in gists.values()}
        self.gists = {
            id: gist
            for id, gist in self.gists.items()
            if gist.reviewer not in reviewers or gist.campaign_id == campaign_id
        } | dict(gists)
        self.current_reports = list(self.gists)

    def all_gists(self) -> list[ReportSummary]:
        return [gist for part in (self, *self.parts) for gist in part.gists.values()]

    def estimate(self, verdicts: Mapping[str, bool] | None, records: Mapping[str, ReviewerStats]) -> Likelihood:
        return likelihood(self.all_gists(), self.reviewers, verdicts, records)

    def describe(self) -> None:
        standing = canonical(self.all_gists())
        self.severity = SEVERITIES.index(standing.severity)
        # Who merges findings chooses the keeper, and with it the title.
        self.title = (canonical(list(self.gists.values())) if self.parts and self.gists else standing).title
        foreign = "" if self.fingerprint.startswith("sha256:") else self.fingerprint  # from another tool's export
        self.search = b"\n".join(searched(text)[:600] for text in (self.title, self.bucket_code, foreign))

    def label(self) -> None:
        labels = [label("bucket", self.bucket_code)]
        labels += [label("category", category) for category in self.categories[:MAX_LABELS]]
        labels += [label("branch", branch) for branch in self.branches[:MAX_LABELS]]
        self.labels = b"".join(labels[:MAX_LABELS])

    def keys(self) -> set[str]:
        return keys_of(self.gists.values()) | {self.path or ""}


COLUMNS = [column.name for column in fields(FindingRow)][:-2]


def joined(held: Sequence[str], more: Iterable[str]) -> Sequence[str]:
    added = [item for item in more if item not in held]
    return sorted({*held, *added}) if added else held


def moved(place: Citation, found: TrackedLocation) -> Citation:
    """The same code, where a worker has found it."""
    place = replace(place, path=found.path or place.path, blob=found.blob or place.blob)
    place = replace(place, symbol=found.new_symbol or place.symbol, anchor=found.new_anchor or place.anchor)
    if found.line is None or place.line is None:
        return place
    end_line = None if place.end_line is None else max(place.end_line + found.line - place.line, found.line)
    return replace(place, line=found.line, end_line=end_line)


def keys_of(gists: Iterable[ReportSummary]) -> set[str]:
    """What reports and the findings that they could join have in common. '' stands for no place."""
    keys = set()
    for gist in gists:
        keys.update([citation.path for citation in gist.files] or [""])
        if gist.tool_fingerprint:
            keys.add(f"\n{gist.tool_fingerprint}")
    return keys


def hashed(key: str) -> int:
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)


@lru_cache(10_000)
def label(kind: str, name: str) -> bytes:
    return hashlib.blake2b(f"{kind} {name}".encode(), digest_size=LABEL_BYTES).digest()


def searched(text: str) -> bytes:
    return text.casefold().encode()


def cited_code(citation: Citation) -> str | None:
    """Equal for the same code, wherever it stands and however it is spaced."""
    return citation.anchor or "".join((citation.quote or "").split()) or None


def fingerprint(*parts: object) -> str:
    return "sha256:" + hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()


def natural_fingerprint(gist: ReportSummary) -> str:
    """The same on any server, so that a forge knows a finding again when each CI job starts a server of its own."""
    if gist.advisory and gist.advisory.package:
        return fingerprint(*gist.advisory, gist.files[0].path if gist.files else None)
    weakness = gist.rule or (gist.cwes[0] if gist.cwes else gist.title)
    if not gist.files:
        return fingerprint(weakness, gist.tool_fingerprint or gist.title)
    place = gist.files[0]
    return fingerprint(weakness, place.path, place.symbol, cited_code(place) or gist.tool_fingerprint or place.line)
