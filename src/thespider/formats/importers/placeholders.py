"""Telling a place from what a tool writes when it has none, because SARIF viewers demand a location."""

import re

from thespider.formats.importers.paths import HasFile
from thespider.schemas.reports import Citation

_NO_FILE = re.compile(
    r"[./]|(?i:no file associated with this alert|n/a|none|null|unknown|undefined)|<[^/]*>"
    r"|Java|Python|Node\.js|Ruby|Conda|OS Packages"  # Trivy's names for the packages of an image
    r"|(?:pkg|docker|oci|registry|image):.+"
    r"|(?:.*/)?(?:var/lib/(?:dpkg|rpm)|lib/apk/db|usr/lib/sysimage/rpm|usr/share/doc)/.+"  # an image's own records
)
# An image's or a repository's name: with a tag, a digest or a version, or in lower case with no extension.
_NAME = re.compile(
    r"/?(?:[a-z0-9][\w.:-]*/)*[a-z0-9][a-z0-9_-]*"
    r"|(?:[\w@.:-]+/)*[\w.-]+(?::[\w.-]+|@sha256:\w+|@v?\d+\.\d[\w.+-]*)(?: \(.+\))?"
)


def without_placeholders(citations: list[Citation], has_file: HasFile) -> list[Citation]:
    return [citation for citation in citations if not _is_placeholder(citation, has_file)]


def _is_placeholder(citation: Citation, has_file: HasFile) -> bool:
    if citation.quote or (citation.line or 1) > 1:
        return False
    is_name = _NO_FILE.fullmatch(citation.path) or _NAME.fullmatch(citation.path)
    return bool(is_name) and not has_file(citation.path)
