"""What this machine remembers of a host agent's review from one command to the next."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from thespider.agent.audit.options import AuditOptions
from thespider.agent.audit.saved_runs import KEPT_SECONDS
from thespider.client.config import Checkout, Config, folder_key
from thespider.client.errors import UsageFailure
from thespider.client.home import private_folder, write_private
from thespider.schemas.campaigns import Project
from thespider.schemas.claims import Claim


class Lease(msgspec.Struct, frozen=True):
    claim: Claim
    taken_at: float  # epoch seconds


class ReviewRecord(msgspec.Struct, frozen=True, kw_only=True):
    """A campaign with the config that was trusted at its start, so that a later edit of that changes nothing."""

    campaign_id: int
    project: Project
    root: bytes
    config_path: bytes
    config: Config
    options: AuditOptions

    @classmethod
    def create(cls, campaign_id: int, project: Project, checkout: Checkout, options: AuditOptions) -> "ReviewRecord":
        record = cls(
            campaign_id=campaign_id,
            project=project,
            root=bytes(checkout.root),
            config_path=bytes(checkout.path),
            config=checkout.config,
            options=options,
        )
        _delete_old_records()
        write_private(record._folder() / "review.json", msgspec.json.encode(record))
        return record

    @property
    def checkout(self) -> Checkout:
        return Checkout(Path(os.fsdecode(self.root)), self.config, Path(os.fsdecode(self.config_path)))

    def save_lease(self, lease: Lease, prompt: str) -> None:
        slice_id = lease.claim.slice_id
        write_private(self.prompt_file(slice_id), prompt.encode())
        write_private(self._folder() / _lease_name(slice_id), msgspec.json.encode(lease))

    def load_lease(self, slice_id: int) -> Lease:
        return msgspec.json.decode((self._folder() / _lease_name(slice_id)).read_bytes(), type=Lease)

    def has_lease(self, slice_id: int) -> bool:
        return (self._folder() / _lease_name(slice_id)).exists()

    def prompt_file(self, slice_id: int) -> Path:
        return self._folder() / f"prompt-{slice_id}.md"

    def delete_prompts(self) -> None:
        """Delete what holds source. The leases stay, so that an answer that is sent again still finds its slice."""
        for file in self._folder().glob("prompt-*.md"):
            file.unlink(missing_ok=True)

    def _folder(self) -> Path:
        # Another server, or the local one after its data was deleted, gives out the same ids.
        owner = folder_key(self.checkout.root / self.project["uid"].encode().hex())
        return private_folder("reviews", f"{self.campaign_id}-{owner[:8]}")


def find_record(folder: Path, *, campaign_id: int | None = None, slice_id: int | None = None) -> ReviewRecord:
    """Return the newest review of the project around that folder. An id also finds another folder's, if only one."""
    files = list(private_folder("reviews").glob(f"{campaign_id or '*'}-*/review.json"))
    if slice_id:
        files = [file for file in files if file.with_name(_lease_name(slice_id)).exists()]
    files.sort(key=lambda file: file.stat().st_mtime)
    records = [msgspec.json.decode(file.read_bytes(), type=ReviewRecord) for file in files]
    around = [record for record in records if folder.is_relative_to(record.checkout.root)]
    if around:
        return max(reversed(around), key=lambda record: len(record.root))
    if (campaign_id or slice_id) and records:
        if len({record.root for record in records}) > 1:
            raise UsageFailure("the reviews of several folders have that id; run this in the one that you mean")
        return records[-1]
    if slice_id:
        problem = f"slice {slice_id} was not handed out on this machine; `thespider review next` gives you one"
    elif campaign_id:
        remedy = f"`thespider review start --resume {campaign_id}` joins one that began elsewhere"
        problem = f"this machine has no review with the campaign {campaign_id}; {remedy}"
    else:
        problem = "no review was started in this folder; `thespider review start` begins one"
    raise UsageFailure(problem, "review_not_found")


def _lease_name(slice_id: int) -> str:
    return f"lease-{slice_id}.json"


def _delete_old_records() -> None:
    for folder in private_folder("reviews").iterdir():
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
