"""The secret scan as a scanner. A slice with no files stands for the history."""

from thespider.agent.runners.base import ReadFile, Review
from thespider.agent.runners.scanners.base import Scan
from thespider.agent.runners.scanners.rule_catalog import load_rules
from thespider.agent.runners.scanners.secret_scan.history import scan_history
from thespider.agent.runners.scanners.secret_scan.reports import make_reports
from thespider.agent.runners.scanners.secret_scan.search import Search, TextFile, search_version
from thespider.schemas.enums import Profile


class SecretScan:
    def version(self) -> str:
        return search_version()

    def takes(self, path: str, profile: Profile, read: ReadFile) -> bool:
        return profile == "security"

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        search = Search(review.stop, deadline)
        search.check_time()
        if review.history and review.tree:
            return scan_history(review.history, review.tree, search)
        blobs = {part.path: part.blob for part in review.files}
        files = []
        for path in paths:
            content = (review.snapshot / path).read_bytes()
            files.append(TextFile(path, content, in_test=path in review.test_code))
        scan = Scan(rules=sorted(load_rules("secrets")))
        for file, hits in zip(files, search.search_files(files), strict=True):
            scan.reports += make_reports(file, blobs[file.path], hits, hits)
        return scan
