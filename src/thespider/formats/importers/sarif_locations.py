"""Where a SARIF result is: artifacts, base URIs and regions."""

import re
from typing import Any
from urllib.parse import unquote

from thespider.formats.importers.paths import (
    MAX_PATH,
    HasFile,
    guess_build_folder,
    is_absolute,
    normalize_path,
    repository_path,
)
from thespider.formats.importers.values import JsonObject, as_line, as_list, as_object, as_text, as_texts
from thespider.schemas.reports import Citation

# With a host, if that is one: some tools write `file://src/main.tf` for a relative path.
_FILE_SCHEME = re.compile(r"file:(?://(?:(?:localhost|\w[\w-]*\.[\w.-]+)(?=/))?)?", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"[A-Za-z][\w+.-]+://")
_MAX_ROOTS = 100
_MAX_BASES = 16  # a longer chain is a loop
_ROOTED_AT_SCAN = ("grype", "checkov")  # these write a path from the scanned folder with a leading slash


def element(array: Any, index: Any) -> JsonObject:
    """Return the object that a SARIF index refers to, or an empty one."""
    is_valid = isinstance(array, list) and type(index) is int and 0 <= index < len(array)
    return as_object(array[index]) if is_valid else {}


def _uri_to_path(uri: Any) -> str:
    text = (as_text(uri, 3 * MAX_PATH) or "").strip()
    if scheme := _FILE_SCHEME.match(text):
        text = text[scheme.end() :]
    return unquote(text).replace("\0", "\ufffd")


class Locations:
    """Resolves the locations of one run."""

    def __init__(self, run: JsonObject, tool: str, root: str | None) -> None:
        self._artifacts = run.get("artifacts")
        self._bases = as_object(run.get("originalUriBaseIds"))
        self._paths: dict[tuple[str | None, str | None], str] = {}
        stated = self._read_roots(run)
        self._root = root
        self._absolute: dict[str, str] = {}  # each absolute path that was read, and what became of it
        self._stated_roots = [*stated, "/"] if tool.lower() in _ROOTED_AT_SCAN else stated

    def _read_roots(self, run: JsonObject) -> list[str]:
        """Return the absolute folders that the run names as its checkout, bases or working folder, shortest first."""
        checkouts = [as_object(source).get("mappedTo") for source in as_list(run.get("versionControlProvenance"))]
        folders = [as_object(invocation).get("workingDirectory") for invocation in as_list(run.get("invocations"))]
        places = [*checkouts, *self._bases.values(), *folders][:_MAX_ROOTS]
        paths = [self._resolve(as_object(place))[0] for place in places]
        return sorted((path for path in paths if is_absolute(path) and path != "/"), key=len)

    def citation(self, location: Any) -> Citation | None:
        location = as_object(location)
        physical = as_object(location.get("physicalLocation"))
        path = self.path(as_object(physical.get("artifactLocation")))
        if not path:
            return None
        region = as_object(physical.get("region"))
        citation = Citation(
            path=path,
            line=as_line(region.get("startLine")),
            end_line=as_line(region.get("endLine")),
            quote=as_text(as_object(region.get("snippet")).get("text")),
        )
        if context := as_object(physical.get("contextRegion")):
            citation.excerpt = as_text(as_object(context.get("snippet")).get("text"))
            citation.excerpt_line = as_line(context.get("startLine")) if citation.excerpt else None
        if logical := element(location.get("logicalLocations"), 0):
            citation.symbol = as_text(logical.get("fullyQualifiedName") or logical.get("name"), 1000)
        return citation

    def path(self, artifact: JsonObject) -> str | None:
        if "uri" not in artifact:
            artifact = as_object(element(self._artifacts, artifact.get("index")).get("location"))
        key = (as_text(artifact.get("uri")), as_text(artifact.get("uriBaseId")))
        if key not in self._paths:
            path, absolute_base = self._resolve(artifact)
            if not key[0] or not path:
                return None
            roots = [self._root, absolute_base, *self._stated_roots]
            self._paths[key] = path[:MAX_PATH] if _OTHER_SCHEME.match(path) else repository_path(path, roots)
            if is_absolute(path):
                self._absolute[path] = self._paths[key]
        return self._paths[key]

    def better_root(self, has_file: HasFile) -> str | None:
        """Return the log's build folder, if the paths read so far were not counted from it."""
        folder = guess_build_folder(self._absolute, self._root, has_file, self._stated_roots)
        roots = [folder, *self._stated_roots]
        if folder and any(repository_path(path, roots) != named for path, named in self._absolute.items()):
            return folder
        return None

    def package_url(self, location: Any) -> str | None:
        """Return the package that a location is in, where OWASP Dependency-Check writes it."""
        location = as_object(location)
        artifact = as_object(as_object(location.get("physicalLocation")).get("artifactLocation"))
        properties = as_object(element(self._artifacts, artifact.get("index")).get("properties"))
        names = as_texts(
            [element(location.get("logicalLocations"), 0).get("fullyQualifiedName"), properties.get("id1")]
        )
        return next((name for name in names if name.startswith("pkg:")), None)

    def _resolve(self, artifact: JsonObject) -> tuple[str, str | None]:
        """Return the path with its bases joined, and the absolute base that it rests on."""
        path = _uri_to_path(artifact.get("uri"))
        absolute_base = None
        for _ in range(_MAX_BASES):
            if is_absolute(path) or _OTHER_SCHEME.match(path):
                break
            artifact = as_object(self._bases.get(as_text(artifact.get("uriBaseId")) or ""))
            base = _uri_to_path(artifact.get("uri"))
            if not base or _OTHER_SCHEME.match(base):
                break
            path = f"{base.rstrip('/')}/{path}"
            absolute_base = normalize_path(base) if is_absolute(base) else None
        return path, absolute_base
