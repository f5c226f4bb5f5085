"""The `report` commands for a report's discussion. Their ID is a report's or a message's."""

import textwrap
from typing import TYPE_CHECKING, get_args

import click

from thespider.cli.commands.ledger.context import LedgerContext, with_ledger
from thespider.cli.commands.ledger.options import confirm, id_argument, yes_option
from thespider.cli.output.format import format_minute
from thespider.cli.output.streams import print_stderr
from thespider.client.errors import Failure
from thespider.schemas.ledger import Emoji
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.discussions import Comment, Reaction

commands = click.Group()

EMOJI: dict[str, Emoji] = {"thumbs-up": "+1", "thumbs-down": "-1"}  # by what the user types
EMOJI |= {emoji: emoji for emoji in get_args(Emoji)}


version_option = click.option(
    "--version", "number", type=click.IntRange(1), metavar="N", help="Of a report; by default the last that was sent."
)


def _version(books: LedgerContext, id_: str, number: int | None) -> str:
    """Gives the id of the version to discuss."""
    try:
        report = books.api.reports.get(id_)
    except Failure as failure:
        if failure.http_status != 404:
            raise
        item = books.api.inbox.get(id_)
        if number:
            raise click.UsageError("a message has only one version; --version takes a report's ID") from None
        return item["reportContentId"]
    sends = books.api.reports.sends(id_)
    sent = {send["version"]: send["reportContentId"] for send in sends if "version" in send}
    number = number or max(sent, default=report["version"])
    if number != report["version"] and number not in sent:
        raise Failure(f"version {number} was never sent, so it has no discussion", "not_found")
    if sent.keys() - {report["version"]}:
        print_stderr(f"note: this is about version {number} of {report['version']}; --version chooses another")
    return sent.get(number, report["reportContentId"])


def _reactions(reactions: "list[Reaction]") -> str:
    return printable("; ".join(f"{one['emoji']} from {', '.join(one['userNames'])}" for one in reactions))


def _comment(one: "Comment") -> str:
    edited = ", edited" * (one["updatedAt"] != one["createdAt"])
    heading = printable(f"{one['authorName']}, {format_minute(one['createdAt'])}{edited} ({one['id']})")
    # Indented, so that no comment can pass for another person's.
    body = textwrap.indent(printable(one["body"].replace("\r\n", "\n"), keep="\n"), "  | ", lambda line: True)
    return "\n".join(filter(None, (heading, body, _reactions(one["reactions"]))))


@commands.command()
@id_argument
@version_option
@with_ledger("report.discussion")
def discussion(books: LedgerContext, id_: str, number: int | None) -> None:
    """The comments on a report, or on a message in your inbox."""
    thread = books.api.discussions.get(_version(books, id_, number))
    if parts := [*filter(None, [_reactions(thread["reactions"])]), *map(_comment, thread["comments"])]:
        books.say("\n\n".join(parts))
    else:
        print_stderr("No comments yet." if thread["shared"] else "A discussion opens once this version has been sent.")
    books.finish(discussion=thread)


@commands.command()
@id_argument
@click.argument("body", required=False)
@click.option("--edit", "edited", metavar="COMMENT", help="Replace that comment of yours with BODY.")
@click.option("--delete", "deleted", metavar="COMMENT", help="Delete that comment of yours.")
@version_option
@yes_option
@with_ledger("report.comment")
def comment(
    books: LedgerContext,
    id_: str,
    body: str | None,
    edited: str | None,
    deleted: str | None,
    number: int | None,
    yes: bool,
) -> None:
    """Comment on a report, or on a message in your inbox."""
    if bool(deleted) == bool(body) or (deleted and edited):
        raise click.UsageError("give BODY, --edit with BODY, or --delete alone")
    version = _version(books, id_, number)
    if deleted:
        confirm(f"Delete the comment {deleted}?", yes)
        books.api.discussions.delete_comment(version, deleted)
        books.say(f"Deleted comment {deleted}")
        books.finish(deleted=deleted)
    assert body
    if edited:
        saved = books.api.discussions.edit_comment(version, edited, body)
    else:
        saved = books.api.discussions.add_comment(version, body)
    books.say(f"Saved comment {saved['id']}")
    books.finish(comment=saved)


@commands.command(context_settings={"ignore_unknown_options": True})  # so that -1 is an argument
@id_argument
@click.argument("emoji", type=click.Choice(EMOJI), metavar="EMOJI")
@click.option("--comment", "comment_id", metavar="COMMENT", help="React to that comment, not to the report.")
@version_option
@with_ledger("report.react")
def react(books: LedgerContext, id_: str, emoji: str, comment_id: str | None, number: int | None) -> None:
    """Add a reaction, or take yours back.

    EMOJI is +1 or thumbs-up, -1 or thumbs-down, laugh, hooray, confused, heart, rocket or eyes.
    """
    version = _version(books, id_, number)
    reactions = books.api.discussions.toggle_reaction(version, comment_id, EMOJI[emoji])
    books.say(_reactions(reactions) or "No reactions.")
    books.finish(reactions=reactions)
