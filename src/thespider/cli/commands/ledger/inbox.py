"""`thespider inbox`."""

from typing import TYPE_CHECKING

import click

from thespider.cli.commands.ledger.context import LedgerContext, with_ledger
from thespider.cli.commands.ledger.options import id_argument, limit_option, offset_option
from thespider.cli.output.format import format_minute, format_period
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.inbox import Folder, MailItem, MailScope

FOLDERS = ("inbox", "sent", "starred", "archive", "trash")
_FLAGS = {"star": "starred", "archive": "archived", "trash": "trashed"}


@click.group("inbox")
def command() -> None:
    """Read the reports that were sent to you."""


def _other_party(item: "MailItem") -> str:
    return f"to {', '.join(item['recipientNames'])}" if item["scope"] == "sent" else item["senderName"]


def _state(item: "MailItem") -> str:
    is_unread = item["scope"] == "received" and not item["readAt"]
    states = {"unread": is_unread, "commented": item.get("commentedAt"), "starred": item["starred"]}
    return " ".join(state for state, holds in states.items() if holds)


@command.command("list")
@click.option("--folder", type=click.Choice(FOLDERS), default="inbox", show_default=True)
@limit_option
@offset_option
@with_ledger("inbox.list")
def list_(books: LedgerContext, folder: "Folder", limit: int, offset: int) -> None:
    """A folder's messages, newest first."""
    items = books.api.inbox.list(folder, limit=limit, offset=offset)
    rows = (
        (one["id"], format_minute(one["createdAt"]), _other_party(one), one["reportName"], _state(one)) for one in items
    )
    books.table("ID SENT WHO REPORT STATE", rows, f"Nothing in {folder}.")
    books.finish(items=items)


@command.command()
@id_argument
@with_ledger("inbox.view")
def view(books: LedgerContext, id_: str) -> None:
    """A message and its report. It stays unread."""
    item = books.api.inbox.get(id_)
    facts = [
        f"From     {item['senderName']} <{item['senderEmail']}>",
        *([f"To       {', '.join(item['recipientNames'])}"] if item["recipientNames"] else []),
        f"Sent     {format_minute(item['createdAt'])}",
        f"Report   {item['reportName']}, {format_period(str(item['dateFrom']), str(item['dateTo']))}",
    ]
    _front_matter, _, report = item["renderedMarkdown"].partition("\n---\n")
    parts = "\n".join(map(printable, facts)), item["message"], report
    books.say("\n\n".join(filter(None, parts)))
    books.finish(item=item)


@command.command()
@id_argument
@with_ledger("inbox.read")
def read(books: LedgerContext, id_: str) -> None:
    """Mark a message as read."""
    books.api.inbox.mark_read(id_)
    books.say(f"Marked {id_} as read")


@command.command()
@id_argument
@with_ledger("inbox.unread")
def unread(books: LedgerContext, id_: str) -> None:
    """Mark a message as unread."""
    books.api.inbox.mark_unread(id_)
    books.say(f"Marked {id_} as unread")


@command.command("read-all")
@with_ledger("inbox.read-all")
def read_all(books: LedgerContext) -> None:
    """Mark the whole inbox as read."""
    books.api.inbox.mark_all_read()
    books.say("Marked the inbox as read")


@command.command()
@with_ledger("inbox.counts")
def counts(books: LedgerContext) -> None:
    """How many messages each folder has."""
    numbers = books.api.inbox.counts()
    books.say("\n".join(f"{name:<9}{number}" for name, number in numbers.items()))
    books.finish(counts=numbers)


@command.command()
@id_argument
@click.option("--sent", is_flag=True, help="ID is a batch's, as `report sends` lists it.")
@click.option("--star", is_flag=True)
@click.option("--unstar", is_flag=True)
@click.option("--archive", is_flag=True)
@click.option("--unarchive", is_flag=True)
@click.option("--trash", is_flag=True)
@click.option("--untrash", is_flag=True)
@with_ledger("inbox.flag")
def flag(books: LedgerContext, /, id_: str, sent: bool, **asked: bool) -> None:
    """Star, archive or trash a message, or undo that."""
    for word in _FLAGS:
        if asked[word] and asked[f"un{word}"]:
            raise click.UsageError(f"give only one of --{word} and --un{word}")
    flags = {name: asked[word] for word, name in _FLAGS.items() if asked[word] or asked[f"un{word}"]}
    if not flags:
        raise click.UsageError("say which flag to set or clear")
    scope: MailScope = "sent"
    target_id = id_
    if not sent:
        item = books.api.inbox.get(id_)
        scope = item["scope"]
        target_id = item["batchId"] if scope == "sent" else id_
    books.api.inbox.set_flags(scope, target_id, **flags)
    books.say(f"{id_} is now {' and '.join(name if value else f'not {name}' for name, value in flags.items())}")
    books.finish(flags={"scope": scope, "targetId": target_id, **flags})
