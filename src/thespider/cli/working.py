"""Working on one campaign in the foreground, until it ends or cannot go on."""

import math
import time
from contextlib import suppress

from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.worker.review import SliceReviewer
from thespider.agent.worker.worker import Pause, Worker, concurrency_limits
from thespider.cli.output.progress import BAR_SECONDS, Progress
from thespider.cli.verdict import Reason, Watch, has_ended
from thespider.client.errors import Failure

LONG_PAUSE_SECONDS = 60


def work_on(watch: Watch, code: SnapshotPair, panel: Reviewers, *, jobs: int | None, deadline: float) -> Reason:
    """`deadline` is a reading of `time.monotonic`. A long quota pause ends the work as a timeout does."""
    api, project, progress = watch.context.api, watch.context.project, Progress()
    limits = concurrency_limits([runner.model for runner in panel.runners], jobs)
    review, campaign_id = SliceReviewer(code, panel, project["uid"]).review, watch.campaign["id"]
    reason: Reason
    try:
        with Worker(api, [project], limits, review, jobs=jobs, campaign_id=campaign_id, deadline=deadline) as worker:
            reason = _until_the_end(watch, worker, progress, deadline)
    except TimeoutError:
        reason = "timeout"
    except KeyboardInterrupt:
        reason = "interrupted"
    finally:
        progress.clear()
    if reason != "terminal":
        with suppress(Failure):  # for the counts after the hand-back; the server may be why we stopped
            watch.campaign = api.campaigns.get(project["id"], campaign_id, timeout=2)
    return reason


def _until_the_end(watch: Watch, worker: Worker, progress: Progress, deadline: float) -> Reason:
    told: dict[str, float] = {}
    hold, quiet = 0.05, False
    while not has_ended(watch.campaign):
        if time.monotonic() >= deadline:
            return "timeout"
        if worker.step(min(BAR_SECONDS, max(deadline - time.monotonic(), 0))):
            hold, quiet = 0.05, False
            if progress.is_due():
                watch.poll()
        elif quiet and _all_long(worker.pauses):
            paused = [(model, pause) for model, pause in worker.pauses.copy().items() if pause.until > time.time()]
            watch.pause = "; ".join(_told(model, pause) for model, pause in paused)
            return "timeout"
        else:  # reports are being matched, a model is paused, or another worker has the rest
            quiet, hold = not watch.poll(hold)["running"], min(hold * 2, 1)
        for model, pause in worker.pauses.copy().items():
            if pause.until > told.get(model, 0) + 1 and pause.until > time.time():
                told[model] = pause.until
                progress.say(_told(model, pause))
        if progress.is_due():
            progress.show(watch.campaign)
    return "terminal"


def _all_long(pauses: dict[str, Pause]) -> bool:
    left = [pause.until - time.time() for pause in pauses.copy().values() if pause.until > time.time()]
    return bool(left) and min(left) > LONG_PAUSE_SECONDS


def _told(model: str, pause: Pause) -> str:
    return f"{model} {_state(pause)}: {pause.message}"


def _state(pause: Pause) -> str:
    if pause.until == math.inf:
        return "has stopped"
    if (left := pause.until - time.time()) <= LONG_PAUSE_SECONDS:
        return f"is paused for {math.ceil(left)} s"
    return f"is paused until {time.strftime('%Y-%m-%d %H:%M %Z', time.localtime(min(pause.until, 2**33)))}"
