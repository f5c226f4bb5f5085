"""What `run` says once for a folder."""

from contextlib import suppress

from thespider.agent.audit.options import AuditOptions
from thespider.agent.audit.target import AuditTarget
from thespider.agent.runners.scanners.registry import SAST
from thespider.cli.output.streams import print_stderr
from thespider.client.config import Checkout, folder_key
from thespider.client.home import home, private_folder


def suggest_sast_once(checkout: Checkout, target: AuditTarget, options: AuditOptions) -> None:
    """Say what a config misses that lists its reviewers, and not `sast`."""
    marker = home() / "notices" / f"{SAST}-{folder_key(checkout.root)}"
    if options.profile != "security" or marker.exists():
        return
    if any(runner.model.code == SAST for runner in target.reviewers(options).runners):
        return
    print_stderr(
        f"note: this config does not list the free `{SAST}` scanner, which follows request data across files in "
        "Python, JavaScript, TypeScript, Go, Java, PHP, Ruby and C#, and checks templates and infrastructure. "
        f"Add it with: thespider init --model {SAST}"
    )
    with suppress(OSError):
        private_folder("notices")
        marker.touch()
