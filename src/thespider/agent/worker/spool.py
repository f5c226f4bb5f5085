"""Results on the worker's disk, until the server has them."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from thespider.agent.workdirs import abandoned_folders, own_folder, project_folder
from thespider.client.api import Api
from thespider.client.errors import Failure
from thespider.client.home import write_private
from thespider.schemas.campaigns import Project
from thespider.schemas.claims import SliceResult
from thespider.schemas.text import storable

RESERVED = 256 << 10  # for each result, in case the disk fills up meanwhile
MATCHING_SECONDS = 30  # how long a new run waits for handed-in results to be matched, so that it can reuse them

_HAND_BACK = msgspec.json.encode(SliceResult(failure="cancelled", message="its worker was killed"))


class Spool:
    """One worker's results for one project. Each attempt has a file from its claim on.

    Until the result replaces it, that file hands the slice back. So whoever comes after a killed worker sends what it
    finds, and need not wait for the leases to expire.
    """

    def __init__(self, api: Api, project: Project, folder: Path) -> None:
        self._api = api
        self._project = project
        self._folder = folder
        self._in_memory: dict[int, bytes] = {}  # by attempt, the results that the disk had no room for
        self.at_risk: set[int] = set()  # those of them that were paid for

    @classmethod
    @contextmanager
    def open(cls, api: Api, project: Project) -> Iterator["Spool"]:
        send_abandoned(api, project)
        with own_folder(project_folder(project["uid"], "spool")) as folder:
            try:
                yield cls(api, project, folder)
            finally:
                with suppress(OSError):  # it is not empty
                    folder.rmdir()

    def begin(self, attempt_id: int) -> None:
        """Reserve room for the attempt's result."""
        with suppress(OSError):  # the server can still get the result
            (self._folder / str(attempt_id)).write_bytes(_HAND_BACK.ljust(RESERVED))

    def store(self, attempt_id: int, result: SliceResult) -> None:
        if result.failure == "unscannable":  # the server infers it; an older one would refuse the word and the reports
            result = replace(result, failure=None)
        self._in_memory[attempt_id] = msgspec.json.encode(storable(msgspec.to_builtins(result)))
        if result.usage.cost_usd != 0 and (result.reports or not result.failure):
            self.at_risk.add(attempt_id)
        self.save(attempt_id)

    def save(self, attempt_id: int) -> None:
        """Move the result from memory to the disk, if there is room."""
        if content := self._in_memory.get(attempt_id):
            with suppress(OSError):
                _write(self._folder / str(attempt_id), content)
                self._forget(attempt_id)

    def _forget(self, attempt_id: int) -> None:
        self._in_memory.pop(attempt_id, None)
        self.at_risk.discard(attempt_id)

    def send(self, attempt_id: int) -> None:
        """Send the result, and delete it. In place of one that the server rejects, it sends a failure."""
        file = self._folder / str(attempt_id)
        content = self._in_memory.get(attempt_id) or file.read_bytes().rstrip() or _HAND_BACK
        try:
            self._api.claims.send_result(self._project["id"], attempt_id, msgspec.Raw(content))
        except Failure as failure:
            if failure.http_status in (400, 413, 422):
                message = (
                    f"the server refused the result, {self._keep_rejected(file.name, content)}: {failure.message[:500]}"
                )
                substitute = SliceResult(failure="invalid_output", message=message, final=True)
                self._api.claims.send_result(self._project["id"], attempt_id, substitute)
            elif failure.code != "attempt_not_found":
                raise
        self._forget(attempt_id)
        with suppress(OSError):  # sending it again does no harm
            file.unlink()

    def _keep_rejected(self, name: str, content: bytes) -> str:
        """Save a rejected result for the user to look at, and say where it is."""
        try:
            kept = project_folder(self._project["uid"], "refused") / name
            write_private(kept, content)
        except OSError:
            return "which the worker's disk could not keep"
        return f"which is kept in {kept}"


def _write(file: Path, content: bytes) -> None:
    """Replace the file, or on a full disk write into the room that it has reserved."""
    try:
        write_private(file, content)
    except OSError:
        if len(content) > file.stat().st_size:
            raise
        with file.open("r+b") as reserved:
            reserved.write(content)
            reserved.truncate()


def send_abandoned(api: Api, project: Project) -> bool:
    """Hand in what workers that have ended left behind. False if there was nothing."""
    sent = False
    for folder in abandoned_folders(project_folder(project["uid"], "spool")):
        for file in folder.glob("[0-9]*"):
            Spool(api, project, folder).send(int(file.name))
            sent = True
        shutil.rmtree(folder)
    return sent


def send_abandoned_and_wait(api: Api, project: Project) -> None:
    """Hand in what was left behind, and wait until the server has matched it.

    Call it before a new plan, which reuses a result only once that is done.
    """
    if not send_abandoned(api, project):
        return
    deadline = time.monotonic() + MATCHING_SECONDS

    def slices_being_matched(campaign_id: int) -> set[int]:
        slices = api.campaigns.slices(project["id"], campaign_id)
        return {row["id"] for row in slices if row["status"] == "matching"}

    for campaign in api.campaigns.list(project["id"]):
        waiting = slices_being_matched(campaign["id"]) if campaign["running"] else set()
        while waiting and time.monotonic() < deadline:
            time.sleep(0.1)
            waiting &= slices_being_matched(campaign["id"])
