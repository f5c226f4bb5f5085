"""Reading the output of `osv-scanner --format json`: one report for each advisory in each package."""

import re
from collections.abc import Iterator

from thespider.formats.importers.paths import HasFile, place_citations
from thespider.formats.importers.sarif_rules import security_severity
from thespider.formats.importers.titles import advisory_title
from thespider.formats.importers.values import (
    InvalidFile,
    JsonObject,
    as_list,
    as_object,
    as_severity,
    as_text,
    as_texts,
    iter_objects,
    listed_cwes,
)
from thespider.schemas.advisories import package_name
from thespider.schemas.enums import Severity
from thespider.schemas.plans import ImportedFile
from thespider.schemas.reports import Citation, Report

_MAX_ID = 255
_MAX_DETAILS = 4000


def is_osv_scanner(document: JsonObject) -> bool:
    if "experimental_config" in document:
        return True
    results = document.get("results")
    first = next(iter_objects(results, "results"), {}) if isinstance(results, list) else {}
    return "source" in first and "packages" in first


def read_osv_scanner(document: JsonObject, root: str | None, *, has_file: HasFile) -> ImportedFile:
    if "results" not in document:
        raise InvalidFile("it has no `results`")
    reports = []
    for number, result in enumerate(iter_objects(document["results"] or [], "results")):
        path = as_text(as_object(result.get("source")).get("path"))
        where = f"results[{number}].packages"
        for entry in iter_objects(result.get("packages"), where):
            advisories = list(iter_objects(entry.get("vulnerabilities") or [], f"{where}[].vulnerabilities"))
            for group, members in _group_aliases(entry, advisories):
                reports.append(_read_report(path, as_object(entry.get("package")), group, members))
    place_citations(reports, root, has_file)
    return ImportedFile(model_code="osv-scanner", model_name="osv-scanner", reports=reports)


def _group_aliases(entry: JsonObject, advisories: list[JsonObject]) -> Iterator[tuple[JsonObject, list[JsonObject]]]:
    """Yield each group with its advisories, which several databases have published under their own ids."""
    ungrouped = {as_text(advisory.get("id")): advisory for advisory in advisories}
    if None in ungrouped:
        raise InvalidFile("a vulnerability has no `id`")
    for group in map(as_object, as_list(entry.get("groups"))):
        members = [ungrouped.pop(own_id) for own_id in as_texts(group.get("ids")) if own_id in ungrouped]
        if members:
            yield group, members
    for advisory in ungrouped.values():
        yield {}, [advisory]


def _read_report(path: str | None, package: JsonObject, group: JsonObject, members: list[JsonObject]) -> Report:
    ids = _list_ids(members)
    name = package_name(as_text(package.get("name")) or "") or None
    version = as_text(package.get("version") or package.get("commit"), _MAX_ID)
    subject = " ".join(filter(None, (name, version))) or "A dependency"
    aliases = f", also known as {', '.join(ids[1:])}" if ids[1:] else ""
    fixes = _list_fixes(members, name)
    cwes = []
    for member in members:
        cwes += listed_cwes(as_object(member.get("database_specific")).get("cwe_ids"))
    return Report(
        title=advisory_title(ids[0], name, _first_text(members, "summary")),
        severity=_read_severity(group, members),
        categories=["dependencies"],
        cwes=list(dict.fromkeys(cwes)),
        files=[Citation(path=path)] if path else [],
        evidence=f"{subject} is affected by {ids[0]}{aliases}.",
        impact=_first_text(members, "details"),
        recommendation=f"Upgrade {name}. The advisory is fixed in {', '.join(fixes)}." if fixes else None,
        rule=ids[0],
        advisory=ids[0],
        package=name,
    )


def _list_ids(members: list[JsonObject]) -> list[str]:
    """List the ids. The first is the one that the tool's SARIF gives: a CVE if there is one, and GitHub's last."""
    ids: set[str] = set()
    for member in members:
        ids.update(text[:_MAX_ID] for text in as_texts([member.get("id"), *as_list(member.get("aliases"))]))
    return sorted(ids, key=lambda text: (not text.startswith("CVE-"), text.startswith("GHSA-"), text))


def _first_text(members: list[JsonObject], key: str) -> str | None:
    return next(filter(None, (as_text(member.get(key), _MAX_DETAILS) for member in members)), None)


def _read_severity(group: JsonObject, members: list[JsonObject]) -> Severity:
    if by_score := security_severity({"security-severity": group.get("max_severity")}):
        return by_score
    for member in members:
        if by_word := as_severity(as_object(member.get("database_specific")).get("severity")):
            return by_word
    return "medium"


def _list_fixes(members: list[JsonObject], package: str | None) -> list[str]:
    """List the versions of the package that end an affected range."""
    ranges: list[JsonObject] = []
    for member in members:
        for affected in map(as_object, as_list(member.get("affected"))):
            if package and _fold(as_text(as_object(affected.get("package")).get("name")) or "") == _fold(package):
                ranges += map(as_object, as_list(affected.get("ranges")))
    versions = []
    for affected_range in ranges:
        if affected_range.get("type") != "GIT":
            versions += as_texts([as_object(event).get("fixed") for event in as_list(affected_range.get("events"))])
    return list(dict.fromkeys(versions))


def _fold(package: str) -> str:
    """A lock file and an advisory may spell a package differently, as PyPI and NuGet allow."""
    return re.sub(r"[-_.]+", "-", package).lower()
