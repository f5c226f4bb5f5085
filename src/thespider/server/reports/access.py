"""Which workspaces a caller can report on, and whose reports and mail they can list."""

from typing import Literal

import msgspec

from thespider.schemas.ledger_reports import ReportMeta
from thespider.server.caller import Caller
from thespider.server.reports.schemas import Listing


class ListingOwner(msgspec.Struct, frozen=True):
    kind: Literal["user", "workspace"]
    id: str


def get_joined_workspaces(caller: Caller) -> set[str]:
    """Return the workspaces that the caller is a member of. Being an instance admin is not enough to report on one."""
    return {workspace_id for workspace_id, membership in caller.workspaces.items() if membership.role}


def is_locked_out(caller: Caller, report: ReportMeta) -> bool:
    """Whether the report is the caller's own, but covers a workspace that they have left."""
    is_own = report["ownerUserId"] == caller.user_id
    return is_own and not get_joined_workspaces(caller).issuperset(report["snapshotWorkspaceIds"])


def authorize_listing(caller: Caller, listing: Listing) -> ListingOwner:
    """Return whose reports or mail a listing asks for, or raise if the caller may not see them."""
    if listing.ownerUserId:
        caller.require_root()
        return ListingOwner("user", listing.ownerUserId)
    caller.require_scope("read")
    if listing.workspaceId:
        caller.require_role(listing.workspaceId, "admin")
        return ListingOwner("workspace", listing.workspaceId)
    return ListingOwner("user", caller.user_id)
