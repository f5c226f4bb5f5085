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


def _find_version_id(ledger: LedgerContext, id_: str, number: int | None) -> str:
    """Return the id of the version to discuss."""
    try:
        report = ledger.api.reports.get(id_)
    except Failure as failure:
        if failure.http_status != 404:
            raise
        item = ledger.api.inbox.get(id_)
        if number:
            raise click.UsageError("a message has only one version; --version takes a report's ID") from None
        return item["reportContentId"]
    sends = ledger.api.reports.sends(id_)
    sent = {send["version"]: send["reportContentId"] for send in sends if "version" in send}
    number = number or max(sent, default=report["version"])
    if number != report["version"] and number not in sent:
        raise Failure(f"version {number} was never sent, so it has no discussion", "not_found")
    if sent.keys() - {report["version"]}:
        print_stderr(f"note: this is about version {number} of {report['version']}; --version chooses another")
    return sent.get(number, report["reportContentId"])


def _format_reactions(reactions: "list[Reaction]") -> str:
    descriptions = [f"{reaction['emoji']} from {', '.join(reaction['userNames'])}" for reaction in reactions]
    return printable("; ".join(descriptions))


def _format_comment(comment: "Comment") -> str:
    edited = ", edited" if comment["updatedAt"] != comment["createdAt"] else ""
    heading = printable(f"{comment['authorName']}, {format_minute(comment['createdAt'])}{edited} ({comment['id']})")
    # Indented, so that no comment can pass for another person's.
    body = textwrap.indent(printable(comment["body"].replace("\r\n", "\n"), keep="\n"), "  | ", lambda line: True)
    return "\n".join(filter(None, (heading, body, _format_reactions(comment["reactions"]))))


@commands.command()
@id_argument
@version_option
@with_ledger("report.discussion")
def discussion(ledger: LedgerContext, id_: str, number: int | None) -> None:
    """The comments on a report, or on a message in your inbox."""
    thread = ledger.api.discussions.get(_find_version_id(ledger, id_, number))
    parts = [_format_comment(comment) for comment in thread["comments"]]
    if thread["reactions"]:
        parts.insert(0, _format_reactions(thread["reactions"]))
    if parts:
        ledger.print_result("\n\n".join(parts))
    else:
        print_stderr("No comments yet." if thread["shared"] else "A discussion opens once this version has been sent.")
    ledger.finish(discussion=thread)


@commands.command()
@id_argument
@click.argument("body", required=False)
@click.option("--edit", "edited", metavar="COMMENT", help="Replace that comment of yours with BODY.")
@click.option("--delete", "deleted", metavar="COMMENT", help="Delete that comment of yours.")
@version_option
@yes_option
@with_ledger("report.comment")
def comment(
    ledger: LedgerContext,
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
    version = _find_version_id(ledger, id_, number)
    if deleted:
        confirm(f"Delete the comment {deleted}?", yes)
        ledger.api.discussions.delete_comment(version, deleted)
        ledger.print_result(f"Deleted comment {deleted}")
        ledger.finish(deleted=deleted)
    assert body
    if edited:
        saved = ledger.api.discussions.edit_comment(version, edited, body)
    else:
        saved = ledger.api.discussions.add_comment(version, body)
    ledger.print_result(f"Saved comment {saved['id']}")
    ledger.finish(comment=saved)


@commands.command(context_settings={"ignore_unknown_options": True})  # so that -1 is an argument
@id_argument
@click.argument("emoji", type=click.Choice(EMOJI), metavar="EMOJI")
@click.option("--comment", "comment_id", metavar="COMMENT", help="React to that comment, not to the report.")
@version_option
@with_ledger("report.react")
def react(ledger: LedgerContext, id_: str, emoji: str, comment_id: str | None, number: int | None) -> None:
    """Add a reaction, or take yours back.

    EMOJI is +1 or thumbs-up, -1 or thumbs-down, laugh, hooray, confused, heart, rocket or eyes.
    """
    version = _find_version_id(ledger, id_, number)
    reactions = ledger.api.discussions.toggle_reaction(version, comment_id, EMOJI[emoji])
    ledger.print_result(_format_reactions(reactions) or "No reactions.")
    ledger.finish(reactions=reactions)
