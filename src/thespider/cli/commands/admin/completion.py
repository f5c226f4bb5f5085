"""`thespider completion`."""

import click

PROGRAM_NAMES = ("thespider", "thespider-agent")


@click.command("completion")
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish")))
@click.pass_context
def command(click_context: click.Context, shell: str) -> None:
    """Print the script that completes commands and flags in a shell.

    \b
    Examples:
      eval "$(thespider completion bash)"       # in ~/.bashrc
      eval "$(thespider completion zsh)"        # in ~/.zshrc
      thespider completion fish > ~/.config/fish/conf.d/thespider.fish
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    script = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    for name in PROGRAM_NAMES:
        variable = f"_{name}_COMPLETE".replace("-", "_").upper()
        click.echo(script(click_context.find_root().command, {}, name, variable).source())
