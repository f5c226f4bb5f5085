"""`thespider search`."""

import click

from thespider.cli.commands.ledger.context import LedgerContext, with_ledger
from thespider.cli.commands.ledger.entry_output import print_entries
from thespider.cli.commands.ledger.options import limit_option, offset_option
from thespider.cli.output.streams import print_stderr


@click.command("search")
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@limit_option
@offset_option
@with_ledger("search")
def command(ledger: LedgerContext, words: tuple[str, ...], limit: int, offset: int) -> None:
    """Find work entries and reports that have all the words, in all your workspaces."""
    results = ledger.api.search.find(" ".join(words), limit=limit, offset=offset)
    entries = results["workEntries"]
    reports = results["reports"]
    received = results.get("receivedReports", [])  # an older server has none
    if entries or not (reports or received):
        print_entries(ledger, entries, "Nothing matches.")
    if entries and reports:
        ledger.print_result("")
    if reports:
        ledger.print_table(["ID", "REPORT"], ((report["id"], report["name"]) for report in reports))
    if received and (entries or reports):
        ledger.print_result("")
    if received:
        rows = ((message["id"], message["name"], message["senderName"]) for message in received)
        ledger.print_table(["INBOX-ID", "REPORT", "FROM"], rows)
    if limit in (len(entries), len(reports), len(received)) and not ledger.as_json:
        print_stderr(f"--offset {offset + limit} shows older matches")
    ledger.finish(**results)
