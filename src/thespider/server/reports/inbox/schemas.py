"""Requests about the mailbox."""

from thespider.schemas.inbox import Folder, MailScope
from thespider.server.ledger.schemas import Id
from thespider.server.reports.schemas import Listing
from thespider.server.validation import OMITTED, Body, Bool


class MailListing(Listing):
    folder: Folder = "inbox"


class FlagChange(Body):
    scope: MailScope
    target_id: Id
    starred: Bool = OMITTED
    archived: Bool = OMITTED
    trashed: Bool = OMITTED
