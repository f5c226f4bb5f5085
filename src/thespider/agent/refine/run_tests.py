"""Running the user's test command on code that a model wrote."""

import os
import re
import threading
from collections.abc import Sequence
from pathlib import Path

from thespider.agent.process import CERTIFICATES, PROXIES, Finished, environment, run_process, scratch_folder
from thespider.agent.runners import sandbox
from thespider.agent.runners.llm.presets import PRESETS

_TOOLCHAINS = (
    "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "NVM_DIR", "VOLTA_HOME", "ASDF_DIR", "JAVA_HOME",
    "GOROOT", "GOPATH", "GOMODCACHE", "CARGO_HOME", "RUSTUP_HOME", "GEM_HOME", "GEM_PATH", "DOTNET_ROOT", "CI",
)  # fmt: skip
_CREDENTIALS = (
    ".claude.json", ".config/opencode", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc",
    ".git-credentials", ".npmrc", ".pypirc", ".config/gh", ".config/gcloud",
    ".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".bash_history", ".zsh_history",
)  # fmt: skip


def environment_for_tests(variables: Sequence[str], *, network: bool) -> dict[str, str]:
    names = list(_TOOLCHAINS)
    if network:
        names += [*PROXIES, *CERTIFICATES]
    return environment([*names, *variables])


def run_tests(
    command: str,
    work_tree: Path,
    *,
    timeout: float,
    stop: threading.Event | None = None,
    network: bool = False,
    variables: Sequence[str] = (),
    hidden: Sequence[Path] = (),
    subfolder: str = "",
    checkout: Path | None = None,
    borrowed: Sequence[str] = (),
    editable: Sequence[Path] = (),
) -> Finished:
    """Run that shell line in the work tree. They passed if it `exited` with code 0.

    In the sandbox it writes only to the work tree and to a /tmp of its own. It reads the rest of the machine, less the
    logins and `hidden` (an `--auth` file). Without a sandbox it only gets a clean environment and an empty HOME.

    In the sandbox the work tree takes the place of `checkout`, so that an editable install tests the work tree's code.
    `borrowed` names the checkout's folders of dependencies, which it reads there, or without a sandbox through links.
    `editable` are its folders from which Python imports; without a sandbox the work tree's own go ahead of them.
    """
    work_tree = work_tree.resolve()
    env = environment_for_tests(variables, network=network)
    argv = ["/bin/sh", "-c", command]
    with scratch_folder() as scratch:
        env |= {"TMPDIR": str(scratch), "XDG_CACHE_HOME": str(scratch / "cache")}
        if sandbox.why_unavailable():
            env["HOME"] = str(scratch)
            if checkout:
                env["PYTHONPATH"] = _python_path(work_tree, subfolder, editable, env.get("PYTHONPATH"))
                _link_dependencies(work_tree, checkout, borrowed)
        else:
            logins = [preset.login_folder() for preset in PRESETS.values()]
            prefix = sandbox.read_only(
                cwd=(checkout or work_tree) / subfolder,
                network=network,
                emptied=[Path("/tmp")],
                readable=_programs_in_tmp(command, env["PATH"]),
                hidden=[*logins, *(Path.home() / name for name in _CREDENTIALS), *hidden],
                writable=[work_tree, scratch],
                covering=[(work_tree, checkout)] if checkout else [],
                frozen=[checkout / name for name in borrowed] if checkout else [],
            )
            argv = prefix + argv
        return run_process(argv, cwd=work_tree / subfolder, env=env, timeout=timeout, stop=stop)


def _python_path(work_tree: Path, subfolder: str, editable: Sequence[Path], inherited: str | None) -> str:
    """Put the work tree ahead of an editable install, which leads to the checkout's code."""
    folders = list(editable)
    if inherited is None:
        folders += [Path(subfolder, "src"), Path(subfolder)]
    entries = [str(work_tree / folder) for folder in folders]
    if inherited:
        entries.append(inherited)
    return os.pathsep.join(entries)


def _link_dependencies(work_tree: Path, checkout: Path, names: Sequence[str]) -> None:
    for name in names:
        link = work_tree / name
        if link.parent.is_dir() and not os.path.lexists(link):
            link.symlink_to(checkout / name)


def _programs_in_tmp(command: str, search_path: str) -> list[Path]:
    """Return the folders and scripts under /tmp that the command or PATH names, which must survive its emptying."""
    folders = re.findall(r"(?<![\w/])/tmp/[^/\s:'\";&|<>]+(?=/)", f"{command} {search_path}")
    scripts = re.findall(r"(?<![\w/])/tmp/[^/\s'\";&|<>]+\.(?:sh|py|js)\b", command)
    return [Path(path) for path in folders + scripts]
