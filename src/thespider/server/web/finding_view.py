"""A finding's detail, arranged for reading."""

from dataclasses import dataclass

from thespider.schemas.campaigns import Project
from thespider.schemas.findings import CitedFile, FindingDetail, ReportRecord
from thespider.server.web.forge import forge_link


@dataclass(frozen=True)
class FindingView:
    project: Project
    detail: FindingDetail

    @property
    def latest_reports(self) -> list[ReportRecord]:
        """Each reviewer's newest. The one that gave the finding its title leads."""
        newest = {report["model_code"]: report for report in self.detail["reports"]}
        title = self.detail["finding"]["canonical_title"]
        return sorted(newest.values(), key=lambda report: (report["title"] != title, report["model_code"]))

    @property
    def earlier_reports(self) -> list[ReportRecord]:
        """Newest first."""
        latest = {report["id"] for report in self.latest_reports}
        return [report for report in reversed(self.detail["reports"]) if report["id"] not in latest]

    @property
    def cited(self) -> tuple[ReportRecord, CitedFile] | None:
        """The newest citation with code to show, in the file where the finding is now if there is one."""
        location = self.detail["finding"]["location"]
        firsts = [(report, report["files"][0]) for report in reversed(self.detail["reports"]) if report["files"]]
        shown = [(report, file) for report, file in firsts if file["excerpt"] or file["quote"]]
        path = location and location["path"]
        return min(shown, key=lambda each: (each[1]["path"] != path, not each[1]["excerpt"]), default=None)

    def link(self, path: str, line: int | None, report: ReportRecord | None = None) -> str | None:
        """At the commit that the report read; without one, on the finding's home branch."""
        sightings = self.detail["sightings"]
        commit = report and next((s["commit"] for s in sightings if s["campaign_id"] == report["campaign_id"]), None)
        branch = self.detail["finding"]["home_branch"] or self.project["default_branch"]
        return forge_link(self.project["repository_url"], commit or branch, path, line)
