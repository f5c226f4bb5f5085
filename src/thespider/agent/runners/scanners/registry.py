"""The list of built-in scanners. The defaults run when a config names no model, and the others only if named."""

from collections.abc import Callable, Sequence

from thespider.agent.runners.base import Runner
from thespider.agent.runners.scanners.base import Scanner, Tool
from thespider.agent.runners.scanners.osv_scanner import OsvScanner
from thespider.agent.runners.scanners.ruff import Ruff
from thespider.agent.runners.scanners.sarif_command import SarifCommand
from thespider.agent.runners.scanners.sast.scanner import Sast
from thespider.agent.runners.scanners.secret_scan.scanner import SecretScan
from thespider.agent.runners.scanners.trivy import Trivy
from thespider.agent.runners.scanners.zizmor import Zizmor
from thespider.client.config import Model
from thespider.client.errors import UsageFailure
from thespider.schemas.secrets import SECRET_SCAN

SAST = "sast"
_TOOLS: dict[str, Tool] = {
    SAST: Sast(),
    "ruff": Ruff(),
    "zizmor": Zizmor(),
    SECRET_SCAN: SecretScan(),
}
DEFAULT_SCANNERS = tuple(Model(code=code, agent="scanner") for code in _TOOLS)
# The user installs these, and they use the network. Each is made with the names of the variables to pass on.
_EXTERNAL_TOOLS: dict[str, Callable[[Sequence[str]], Tool]] = {"osv-scanner": OsvScanner, "trivy": Trivy}
SCANNER_CODES = (*_TOOLS, *_EXTERNAL_TOOLS)


def create_scanner(model: Model) -> Runner:
    if model.command:
        return Scanner(model, SarifCommand(model.command, model.env, model.files))
    if model.code in _EXTERNAL_TOOLS:
        return Scanner(model, _EXTERNAL_TOOLS[model.code](model.env))
    if model.code not in _TOOLS:
        raise UsageFailure(
            f"the scanner {model.code!r} needs a `command` that prints SARIF; built in are {', '.join(SCANNER_CODES)}",
            "invalid_file",
        )
    return Scanner(model, _TOOLS[model.code])
