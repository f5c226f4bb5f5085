"""`thespider threat-model`."""

import click

from thespider.cli.context import CommandContext, with_context
from thespider.schemas.text import printable


@click.command("threat-model")
@with_context("threat-model")
def command(context: CommandContext) -> None:
    """Print the threat model that models are given.

    It is the team's own, in .thespider/threat-model.md, or else the one that a model wrote in a full audit of a large
    application. To correct a model's, save it to that file, edit it and commit it.

    \b
    Example:
      mkdir -p .thespider && thespider threat-model > .thespider/threat-model.md
    """
    from thespider.agent.git.branches import current_branch
    from thespider.agent.git.repository import Repository
    from thespider.agent.snapshot.threat_model_file import THREAT_MODEL_FILE, read_threat_model_on_disk

    project = context.open_project()
    root = context.checkout.root
    text = read_threat_model_on_disk(root, "")
    written = None
    if text:
        click.echo(f"From {THREAT_MODEL_FILE}.", err=True)
    else:
        repository = Repository.discover(root)
        default = project["default_branch"]
        branch = current_branch(repository, repository.commit("HEAD"), default) if repository else default
        written = context.api.campaigns.threat_model(project["id"], branch)
        if written:
            text = written["text"]
            click.echo(f"Written by {printable(written['model_code'])} in campaign {written['campaign_id']}.", err=True)
        else:
            click.echo(
                "There is no threat model. A model writes one in a full audit of an application that fills several "
                f"slices, or you can write {THREAT_MODEL_FILE}.",
                err=True,
            )
    if text and not context.as_json:
        click.echo(printable(text, keep="\n\t"))
    context.finish(
        {
            "text": text,
            "source": text and ("model" if written else "team"),
            "model_code": written and written["model_code"],
            "campaign_id": written and written["campaign_id"],
        }
    )
