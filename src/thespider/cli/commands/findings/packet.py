"""`findings packet` and `findings copy`."""

import sys

import click

from thespider.cli.commands.findings.show import fetch_detail, finding_argument
from thespider.cli.context import CommandContext, profile_option, utc_now, with_context
from thespider.cli.output.json_documents import OutputRecord
from thespider.schemas.enums import Profile

redact_option = click.option("--redact", is_flag=True, help="Mask secrets, as `run --redact` does.")


class PacketFinding(OutputRecord):
    id: int | None = None
    fingerprint: str | None = None
    canonical_severity: str | None = None
    status: str | None = None
    merged_into_finding_id: int | None = None
    web_url: str | None = None


@click.command()
@finding_argument
@redact_option
@profile_option
@with_context("findings.packet")
def packet(context: CommandContext, finding_id: int, redact: bool, profile: Profile | None) -> None:
    """Print a finding as Markdown, to hand to a coding agent.

    \b
    Examples:
      thespider findings packet 501 > finding.md
      thespider findings packet 501 --redact
    """
    markdown, finding = _fetch_packet(context, finding_id, redact, profile)
    if not context.as_json:
        sys.stdout.buffer.write(markdown.encode())
    context.finish({"packet": markdown, "finding": finding})


@click.command()
@finding_argument
@redact_option
@profile_option
@with_context("findings.copy")
def copy(context: CommandContext, finding_id: int, redact: bool, profile: Profile | None) -> None:
    """Put a finding's packet on the clipboard.

    Tries pbcopy, wl-copy, xclip and xsel, then asks the terminal with OSC 52.

    \b
    Example:
      thespider findings copy 501
    """
    from thespider.cli.output.clipboard import OSC_52, copy_to_clipboard

    markdown, finding = _fetch_packet(context, finding_id, redact, profile)
    content = markdown.encode()
    method = copy_to_clipboard(content)
    notice = f"copied finding {finding_id} ({len(content):,} bytes) with {method}" if method else "nothing was copied"
    if method == OSC_52:
        notice += ", which the terminal may have ignored"
    if method in (OSC_52, None) and not context.as_json:
        notice += "; the packet is also printed on stdout"
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
    click.echo(notice, err=True)
    context.finish({"packet": markdown, "finding": finding, "copied": method is not None, "bytes": len(content)})


def _fetch_packet(
    context: CommandContext, finding_id: int, redact: bool, flag: Profile | None
) -> tuple[str, PacketFinding]:
    from thespider.formats.exporters.packet import render_packet

    project = context.open_project()
    profile = context.resolve_profile(flag)
    detail = fetch_detail(context, finding_id)
    markdown = render_packet(
        dict(detail),
        project=project["selector"],
        project_id=project["id"],
        profile=profile,
        server=context.api.url,
        generated_at=utc_now(),
        redact=redact,
    )
    return markdown, PacketFinding.from_reply(detail["finding"])
