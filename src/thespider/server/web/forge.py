"""Links to other sites, which are made only of parts that we have checked."""

import re
from urllib.parse import quote, urlsplit

from thespider.schemas.remotes import web_address


def forge_link(repository_url: str | None, revision: str, path: str, line: int | None) -> str | None:
    """The file on the forge. A path or revision that would lead out of the repository gets no link."""
    repository = web_address(repository_url or "")
    if repository is None or {"", ".", ".."} & {*revision.split("/"), *path.split("/")}:
        return None
    host, place = urlsplit(repository).hostname or "", f"{quote(revision)}/{quote(path)}"
    if "bitbucket" in host:
        return f"{repository}/src/{place}" + (f"#lines-{line}" if line else "")
    view = "-/blob" if "gitlab" in host else "src" if re.search("codeberg|gitea|forgejo", host) else "blob"
    return f"{repository}/{view}/{place}" + (f"#L{line}" if line else "")


def cwe_link(cwe: str) -> str | None:
    found = re.fullmatch("CWE-([0-9]{1,6})", cwe)
    return f"https://cwe.mitre.org/data/definitions/{found[1]}.html" if found else None
