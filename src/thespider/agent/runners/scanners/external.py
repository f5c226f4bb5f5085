"""What osv-scanner and Trivy share: the user installs them, and they see only copies that we have made."""

import re
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from thespider.agent.process import CERTIFICATES, PROXIES, Finished, environment
from thespider.agent.runners.base import Review
from thespider.agent.runners.scanners.base import ScanFailure
from thespider.agent.runners.scanners.programs import run_scanner

# The files that both read dependencies from.
DEPENDENCY_FILES = frozenset(
    "package-lock.json pnpm-lock.yaml yarn.lock bun.lock Pipfile.lock poetry.lock uv.lock go.mod Cargo.lock "  # noqa: SIM905
    "Gemfile.lock composer.lock pom.xml gradle.lockfile packages.lock.json packages.config mix.lock pubspec.lock "
    "conan.lock requirements.txt".split()
)
_REQUIREMENTS = re.compile(r"(?:^|/)[^/]{0,100}requirements[^/]{0,100}\.txt$")
_PIP_OPTION = re.compile(rb"(?m)^[^\w\n#-]*+-.*")


def is_requirements_file(path: str) -> bool:
    return _REQUIREMENTS.search(path) is not None


def write_copy(folder: Path, path: str, content: bytes) -> None:
    """Write a file for a scanner. A requirements file loses its options, which could name any file of this machine."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    if is_requirements_file(path):
        content = _PIP_OPTION.sub(b"", content)
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_bytes(content)


class ExternalProgram:
    """A scanner on the user's PATH. It gets the proxy settings and those `variables`."""

    def __init__(self, name: str, homepage: str, variables: Sequence[str]) -> None:
        self._name = name
        self._homepage = homepage
        self._variables = (*PROXIES, *CERTIFICATES, "XDG_CACHE_HOME", *variables)

    def version(self) -> str:
        """Return a new text each time, so that no result is reused: advisories appear while the code stands still."""
        return secrets.token_hex(16)

    def run(self, arguments: Sequence[str], scratch: Path, review: Review, deadline: float) -> Finished:
        """Run it in an empty folder of `scratch`, where it finds no settings."""
        env = environment(self._variables)
        program = shutil.which(self._name, path=env["PATH"])
        if not program:
            message = f"{self._name} is not on PATH; install it from {self._homepage}, or stop naming it as a reviewer"
            raise ScanFailure("crashed", message)
        empty = scratch / "empty"
        empty.mkdir(exist_ok=True)
        return run_scanner([program, *arguments], review, deadline, empty, env)
