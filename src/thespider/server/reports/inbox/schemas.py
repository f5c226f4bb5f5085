"""Requests about the mailbox, and about sending a report."""

from typing import Annotated

from pydantic import Field

from thespider.schemas.inbox import Folder, MailScope
from thespider.server.ledger.schemas import Id, Ids
from thespider.server.reports.schemas import Listing
from thespider.server.validation import OMITTED, Body, Bool, length


class MailListing(Listing):
    folder: Folder = "inbox"


class FlagChange(Body):
    scope: MailScope
    target_id: Id
    starred: Bool = OMITTED
    archived: Bool = OMITTED
    trashed: Bool = OMITTED


class NewSend(Body):
    recipient_user_ids: Ids = Field(default_factory=list)
    send_to_self: Bool = False
    message: Annotated[str, length(0, 1000)] = ""
