"""`thespider init`."""

from pathlib import Path

import click
import msgspec

from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.cli.options import FOLDER, parse_server
from thespider.cli.prompts import require_trust
from thespider.client.config import CONFIG_PATH, Checkout, Config, Model, find_checkout, home_config_path, parse_config
from thespider.client.connect import default_server
from thespider.client.errors import UsageFailure
from thespider.client.trust import record_trust
from thespider.client.worktrees import list_work_tree_folders
from thespider.schemas.enums import Profile
from thespider.schemas.text import printable


@click.command("init")
@click.argument("path", type=FOLDER, required=False)
@click.option("--model", "codes", multiple=True, metavar="CODE", help="Add this model as a reviewer. Repeatable.")
@click.option("--project", metavar="WORKSPACE/SLUG", help="Join this project instead of creating one.")
@click.option("--workspace", metavar="SLUG", help="Where to create the project, if you are in several workspaces.")
@click.option(
    "--server",
    metavar="URL",
    callback=parse_server,
    help="By default the one that you are logged in to, or else `local`.",
)
@profile_option
@with_context("init")
def command(
    context: CommandContext,
    path: Path | None,
    codes: tuple[str, ...],
    project: str | None,
    workspace: str | None,
    server: str | None,
    profile: Profile | None,
) -> None:
    """Create a project for this folder and write .thespider/config.toml.

    Where there is a config already, it only adds the models.

    \b
    Examples:
      thespider init
      thespider init --model anthropic/claude-sonnet-5
      thespider init --server https://spider.example.com --project acme/payments-api
    """
    from thespider.agent.project_setup import create_project, format_config, format_model_tables
    from thespider.agent.runners.registry import model_from_code
    from thespider.agent.runners.scanners.registry import DEFAULT_SCANNERS

    found = find_checkout(path or Path.cwd())
    root = path or (found.root if found and not found.config_in_home else Path.cwd().resolve())
    known = found if found and found.root == root else None
    file = root / CONFIG_PATH
    if file.is_symlink() or file.parent.is_symlink():
        raise UsageFailure(f"{file} is behind a symlink; init writes only into the folder itself", "invalid_file")
    listed = known.config.models if known else ()
    added: list[Model] = [] if listed else list(DEFAULT_SCANNERS)
    had = {model.code for model in (*listed, *added)}
    added += [model_from_code(code) for code in dict.fromkeys(codes) if code not in had]

    asked = {"server": server, "project": project, "profile": profile}
    if known and not known.config_in_home:
        for key, value in asked.items():
            if value and value != getattr(known.config, key):
                raise UsageFailure(f"{known.path} exists and has another {key}; edit it, or delete it and init again")
        require_trust(known)
        content = known.path.read_bytes() + (format_model_tables(added).encode() if codes else b"")
    else:
        # The project that `run` made for this folder has its findings, so it stays unless another is asked for.
        kept = known.config if known and not workspace and asked["server"] in (None, known.config.server) else None
        server = asked["server"] or (kept.server if kept else default_server(context.logins))
        if not project and kept and known:
            project = context.open_project(known, create_local_account=True)["selector"]
        api = context.connect(server, create_local_account=True)
        project = project or create_project(api, root, workspace, profile)["selector"]
        config = msgspec.structs.replace(
            known.config if known else Config(project=project),
            server=server,
            project=project,
            project_uid=None,
            models=(*listed, *added),
        )
        content = format_config(msgspec.structs.replace(config, profile=profile or config.profile)).encode()

    checkout = Checkout(root, parse_config(content, file), file)
    context.open_project(checkout, create_local_account=not asked["project"])  # a project to join must exist
    context.resolve_profile(profile)
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(content)
    record_trust(checkout)
    if root == list_work_tree_folders(root)[0]:  # a linked work tree may be removed with its config
        home_config_path(root).unlink(missing_ok=True)
    models = [model.code for model in checkout.config.models]
    if not context.as_json:
        lines = (
            f"Project    {checkout.config.project} on {checkout.config.server}",
            f"Config     {click.format_filename(file)}",
            f"Reviewers  {', '.join(models) or 'the default scanners'}",
        )
        click.echo("\n".join(map(printable, lines)) + "\n\nNext: thespider run")
    context.finish({"config": click.format_filename(file), "models": models})
