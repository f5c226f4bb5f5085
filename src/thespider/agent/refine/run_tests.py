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
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "NVM_DIR", "VOLTA_HOME", "ASDF_DIR", "JAVA_HOME"),
    *("GOROOT", "GOPATH", "GOMODCACHE", "CARGO_HOME", "RUSTUP_HOME", "GEM_HOME", "GEM_PATH", "DOTNET_ROOT", "CI"),
)
_CREDENTIALS = (
    *(".claude.json", ".config/opencode", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc"),
    *(".git-credentials", ".npmrc", ".pypirc", ".config/gh", ".config/gcloud"),
    *(".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".bash_history", ".zsh_history"),
)


def environment_for_tests(variables: Sequence[str], *, network: bool) -> dict[str, str]:
    return environment((*_TOOLCHAINS, *((*PROXIES, *CERTIFICATES) if network else ()), *variables))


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
            if checkout:  # ahead of an editable install, which leads to the checkout's code
                usual = [] if "PYTHONPATH" in env else [Path(subfolder, "src"), Path(subfolder)]
                own = [str(work_tree / folder) for folder in (*editable, *usual)]
                env["PYTHONPATH"] = os.pathsep.join(filter(None, [*own, env.get("PYTHONPATH")]))
            for name in borrowed:
                if checkout and (link := work_tree / name).parent.is_dir() and not os.path.lexists(link):
                    link.symlink_to(checkout / name)
        else:
            logins = [preset.login_folder() for preset in PRESETS.values()]
            # Programs and scripts that are named by a path under /tmp must survive its emptying.
            named = re.findall(r"(?<![\w/])/tmp/[^/\s:'\";&|<>]+(?=/)", f"{command} {env['PATH']}")
            scripts = re.findall(r"(?<![\w/])/tmp/[^/\s'\";&|<>]+\.(?:sh|py|js)\b", command)
            argv[:0] = sandbox.read_only(
                cwd=(checkout or work_tree) / subfolder,
                network=network,
                emptied=[Path("/tmp")],
                readable=[*map(Path, named + scripts)],
                hidden=[*logins, *(Path.home() / name for name in _CREDENTIALS), *hidden],
                writable=[work_tree, scratch],
                covering=[(work_tree, checkout)] if checkout else [],
                frozen=[checkout / name for name in borrowed if checkout],
            )
        return run_process(argv, cwd=work_tree / subfolder, env=env, timeout=timeout, stop=stop)
