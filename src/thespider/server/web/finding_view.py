"""A finding's detail, arranged for reading."""

import msgspec

from thespider.formats.flows import newest_flow
from thespider.schemas.campaigns import Project
from thespider.schemas.findings import CitedFile, FindingDetail, ReportRecord
from thespider.server.web.forge import forge_link


class FindingView(msgspec.Struct, frozen=True):
    project: Project
    detail: FindingDetail

    @property
    def latest_reports(self) -> list[ReportRecord]:
        """Each reviewer's newest report. The one that gave the finding its title leads."""
        newest = {report["model_code"]: report for report in self.detail["reports"]}
        title = self.detail["finding"]["canonical_title"]
        return sorted(newest.values(), key=lambda report: (report["title"] != title, report["model_code"]))

    @property
    def earlier_reports(self) -> list[ReportRecord]:
        """The other reports, newest first."""
        latest = {report["id"] for report in self.latest_reports}
        return [report for report in reversed(self.detail["reports"]) if report["id"] not in latest]

    @property
    def cited(self) -> tuple[ReportRecord, CitedFile] | None:
        """The newest citation with code to show, in the file where the finding is now if there is one."""
        location = self.detail["finding"]["location"]
        path = location["path"] if location else None
        citations = []
        for report in reversed(self.detail["reports"]):
            file = report["files"][0] if report["files"] else None
            if file and (file["excerpt"] or file["quote"]):
                citations.append((report, file))

        def rank(citation: tuple[ReportRecord, CitedFile]) -> tuple[bool, bool]:
            _, file = citation
            return file["path"] != path, not file["excerpt"]

        return min(citations, key=rank, default=None)

    @property
    def flow(self) -> list[CitedFile]:
        return newest_flow(self.detail["reports"])

    def link(self, path: str, line: int | None, report: ReportRecord | None = None) -> str | None:
        """Link to a file at the commit that the report read, or else on the finding's home branch."""
        commit = self._commit_read_by(report) if report else None
        branch = self.detail["finding"]["home_branch"] or self.project["default_branch"]
        return forge_link(self.project["repository_url"], commit or branch, path, line)

    def _commit_read_by(self, report: ReportRecord) -> str | None:
        if report["files"] and report["files"][0].get("commit"):
            return report["files"][0]["commit"]
        for sighting in self.detail["sightings"]:
            if sighting["campaign_id"] == report["campaign_id"]:
                return sighting["commit"]
        return None
