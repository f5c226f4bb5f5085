"""The analysis as a scanner."""

from thespider.agent.runners.base import ReadFile, Review
from thespider.agent.runners.scanners.base import Scan, ScanFailure
from thespider.agent.runners.scanners.sast import lost_guards
from thespider.agent.runners.scanners.sast.analysis import analyze, source_digest
from thespider.agent.runners.scanners.sast.engine import Engine
from thespider.agent.runners.scanners.sast.results import make_reports
from thespider.agent.runners.scanners.sast.targets import find_targets
from thespider.agent.runners.scanners.sast.team_rules import TeamRule, load_team_rules
from thespider.agent.runners.scanners.sast.team_scan import scan_with_team_rules
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.client.errors import UsageFailure
from thespider.schemas.enums import Profile


class Sast:
    whole_program = True

    def version(self) -> str:
        return source_digest()

    def takes(self, path: str, profile: Profile, read: ReadFile) -> bool:
        return profile == "security" and bool(find_targets(path, read))

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        """Analyze the whole tree, and report what touches these files, such as a flow that only passes through."""
        tree = review.tree
        assert tree
        own = set(paths)
        blobs = {path: file.blob for path, file in tree.files.items() if path in own or file.is_analyzed}
        engine = Engine(tree.read, deadline, review.stop)
        team = scan_with_team_rules(_load_rules(tree), {path: blobs[path] for path in paths}, tree.read, engine)
        test_code = set(filter(tree.is_test_code, blobs))
        analysis = analyze(blobs, tree.read, deadline, review.stop, test_code)
        results = lost_guards.find_lost_guards(review.base, tree) if review.base else []
        results += [result for result in analysis.results if not own.isdisjoint(result.paths)]
        unread = {path: cause for path, cause in analysis.unread.items() if path in own}
        reports = make_reports(results, tree.read, test_code) + team.reports
        return Scan([*analysis.rules, *lost_guards.RULES, *team.rules], reports, team.unread | unread)


def _load_rules(tree: Snapshot) -> list[TeamRule]:
    try:
        return load_team_rules(tree.manifest.rule_files)
    except UsageFailure as failure:
        raise ScanFailure("crashed", failure.message, final=True) from failure
