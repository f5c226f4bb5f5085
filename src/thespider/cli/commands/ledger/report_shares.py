"""The `report` commands that send a report or link to it."""

import click

from thespider.cli.commands.ledger.context import LedgerContext, find_user_id, with_ledger
from thespider.cli.commands.ledger.options import confirm, id_argument, yes_option
from thespider.cli.context import utc_now
from thespider.cli.options import is_loopback
from thespider.cli.output.format import format_minute
from thespider.cli.output.streams import print_stderr
from thespider.client import pages
from thespider.schemas.counts import counted
from thespider.schemas.shares import Share

commands = click.Group()


class _Link(Share):
    url: str


def _with_url(ledger: LedgerContext, share: Share) -> _Link:
    return {**share, "url": ledger.api.url + pages.shared_report(share["token"])}


def _state(link: Share) -> str:
    if link["revokedAt"]:
        return "revoked"
    if link["expiresAt"] and link["expiresAt"] <= utc_now():
        return "expired"
    return "passcode" if link["hasPasscode"] else "open"


@commands.command()
@id_argument
@with_ledger("report.recipients")
def recipients(ledger: LedgerContext, id_: str) -> None:
    """Who may be sent this report: those who can see all the work in it."""
    people = ledger.api.reports.recipients(id_)
    ledger.print_table(
        ["ID", "NAME", "ADDRESS"],
        ((person["id"], person["name"], person["email"]) for person in people),
        "Nobody else may see it.",
    )
    ledger.finish(recipients=people)


@commands.command()
@id_argument
@click.option("--to", "users", multiple=True, metavar="ADDRESS", help="One of `report recipients`. Repeatable.")
@click.option("--self", "to_self", is_flag=True, help="Put a copy in your own inbox.")
@click.option("--message")
@with_ledger("report.send")
def send(ledger: LedgerContext, id_: str, users: tuple[str, ...], to_self: bool, message: str | None) -> None:
    """Put a report's newest version in people's inboxes."""
    if not (users or to_self):
        raise click.UsageError("give --to or --self")
    people = ledger.api.reports.recipients(id_)
    addresses = {recipient["id"]: recipient["email"] for recipient in people}
    user_ids = [find_user_id(addresses, user, "one who may see this report") for user in users]
    sent = ledger.api.reports.send(id_, user_ids, to_self=to_self, message=message)
    receivers = []
    if users:
        receivers.append(counted(sent["delivered"], "recipient"))
    if to_self:
        receivers.append("you")
    ledger.print_result(f"Sent to {' and '.join(receivers)}")
    ledger.finish(**sent)


@commands.command()
@id_argument
@with_ledger("report.sends")
def sends(ledger: LedgerContext, id_: str) -> None:
    """When a report was sent, and how many have read it."""
    batches = ledger.api.reports.sends(id_)
    rows = (
        (
            batch["id"],
            format_minute(batch["createdAt"]),
            batch.get("version"),
            ", ".join(batch["recipientNames"]) or "you",
            f"{batch['readCount']}/{batch['recipientCount']}",
            batch["message"] or "",
        )
        for batch in batches
    )
    ledger.print_table(["ID", "SENT", "VERSION", "TO", "READ", "MESSAGE"], rows, "It was never sent.")
    ledger.finish(sends=batches)


@commands.command()
@id_argument
@click.option("--expires-in", type=click.IntRange(1, 365), metavar="DAYS", help="By default never.")
@click.option("--passcode", help="That a reader must type.")
@with_ledger("report.share")
def share(ledger: LedgerContext, id_: str, expires_in: int | None, passcode: str | None) -> None:
    """Print a new link that shows a report's newest version to anyone who has it."""
    link = _with_url(ledger, ledger.api.reports.share(id_, expires_in_days=expires_in, passcode=passcode))
    ledger.print_result(link["url"])
    if is_loopback(link["url"]):
        print_stderr(
            f"note: only this machine can open it; use a team's server, or send what `report view {id_}` prints"
        )
    ledger.finish(share=link)


@commands.command()
@id_argument
@with_ledger("report.shares")
def shares(ledger: LedgerContext, id_: str) -> None:
    """A report's links."""
    links = [_with_url(ledger, link) for link in ledger.api.reports.shares(id_)]
    rows = (
        (
            link["id"],
            _state(link),
            format_minute(link["expiresAt"]) if link["expiresAt"] else None,
            link["viewCount"],
            link["url"],
        )
        for link in links
    )
    ledger.print_table(["ID", "STATE", "EXPIRES", "VIEWS", "URL"], rows, "It has no links.")
    ledger.finish(shares=links)


@commands.command()
@id_argument
@yes_option
@with_ledger("report.unshare")
def unshare(ledger: LedgerContext, id_: str, yes: bool) -> None:
    """Revoke a link, by its ID in `report shares`."""
    confirm(f"Revoke the link {id_}?", yes)
    link = ledger.api.reports.revoke_share(id_)
    ledger.print_result(f"Revoked link {id_}")
    ledger.finish(share=_with_url(ledger, link))
