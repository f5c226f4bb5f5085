"""`thespider search`."""

import click

from thespider.cli.ledger.books import Books, with_books
from thespider.cli.ledger.entry_lines import print_entries
from thespider.cli.ledger.options import limit_option, offset_option
from thespider.cli.streams import tell


@click.command("search")
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@limit_option
@offset_option
@with_books("search")
def command(books: Books, words: tuple[str, ...], limit: int, offset: int) -> None:
    """Find work entries and your reports by their text, in all your workspaces."""
    found = books.get("search", query={"q": " ".join(words), "limit": limit, "offset": offset})
    entries, reports = found["workEntries"], found["reports"]
    if entries or not reports:
        print_entries(books, entries, "Nothing matches.")
    if entries and reports:
        books.say("")
    if reports:
        books.table("ID REPORT", ((report["id"], report["name"]) for report in reports), "")
    if limit in (len(entries), len(reports)) and not books.invocation.as_json:
        tell(f"--offset {offset + limit} shows older matches")
    books.finish(**found)
