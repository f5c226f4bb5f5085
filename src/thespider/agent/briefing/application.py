"""What is known of one version of the code before any model reads it."""

from functools import cached_property

from thespider.agent.briefing.layout import RepositoryMap
from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.routes.finder import find_routes
from thespider.agent.code_map.routes.records import Route
from thespider.agent.snapshot.snapshot import Snapshot


class Application:
    """Each fact is worked out when it is first used. For one thread at a time."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    @cached_property
    def layout(self) -> RepositoryMap:
        return RepositoryMap(self.snapshot)

    @cached_property
    def code_map(self) -> CodeMap:
        blobs = {path: file.blob for path, file in self.snapshot.files.items() if file.ships}
        return CodeMap.build(blobs, self.snapshot.read)

    @cached_property
    def routes(self) -> list[Route]:
        return find_routes(self.code_map)
