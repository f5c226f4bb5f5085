"""`thespider open`."""

from pathlib import Path

import click

from thespider.agent.git.side_branch import side_branch
from thespider.cli.context import CommandContext, with_context
from thespider.cli.options import ID
from thespider.cli.output.browser import open_in_browser
from thespider.client import local, pages
from thespider.client.api import Api
from thespider.client.config import find_checkout
from thespider.client.connect import default_server


@click.command("open")
@click.argument("finding", metavar="[ID]", type=ID, required=False)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@with_context("open")
def command(context: CommandContext, finding: int | None, no_browser: bool) -> None:
    """Open this project, or one of its findings, in the browser.

    On the local server the link also signs you in. It works once, within five minutes.
    """
    if finding or find_checkout(Path.cwd()):
        project = context.open_project()
        branch = side_branch(context.checkout.root, project["default_branch"])
        if finding:
            context.api.findings.get(project["id"], finding)  # a wrong id is told here, not in the browser
        path = pages.findings(project["id"], checkout=branch, finding_id=finding)
    else:
        path = pages.HOME
        context.connect(default_server(context.logins)).auth.current_login()
    page = context.api.url + path
    url = _sign_in_link(context.api, path) or page
    opened = not no_browser and open_in_browser(url)
    if opened:
        click.echo(f"Opened {page}", err=True)
    elif not context.as_json:
        click.echo(url)
    context.finish({"url": page if opened else url, "opened": opened})


def _sign_in_link(api: Api, path: str) -> str | None:
    """Return a link that signs the local account in, if we are that account. Another user must not become it."""
    server = local.running()
    if server is None or server.url != api.url or not api.auth.current_login()["is_local"]:
        return None
    return api.auth.local_sign_in_link(server.key, path)["url"]
