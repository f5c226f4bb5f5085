"""Reviewing one campaign's slices on this machine, until it ends or cannot go on."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from thespider.agent.audit.listener import AuditListener
from thespider.agent.audit.wait import CampaignWaiter, has_ended
from thespider.agent.time_limit import StopReason
from thespider.agent.worker.worker import Pause, Worker
from thespider.client.errors import Failure

STEP_SECONDS = 0.4
FIRST_HOLD_SECONDS = 0.05
LONGEST_HOLD_SECONDS = 1
LONG_PAUSE_SECONDS = 60
_LATEST_PRINTABLE_TIME = 2**33


class WorkEnd(msgspec.Struct, frozen=True):
    reason: StopReason
    pause: str | None = None  # a long pause of the models ends the work as a timeout does


def work_until_done(
    worker: Worker, waiter: CampaignWaiter, listener: AuditListener, is_done: Callable[[], bool] | None = None
) -> WorkEnd:
    """Run the worker until the campaign ends, or it is idle and `is_done`. A stop hands its slices back."""
    listener.on_work_started()
    try:
        with worker:
            end = _run_worker(worker, waiter, listener, is_done)
    except TimeoutError:
        end = WorkEnd("timeout")
    except KeyboardInterrupt:
        end = WorkEnd("interrupted")
    finally:
        listener.on_work_ended()
    if end.reason != "terminal":
        with suppress(Failure):  # for the counts after the hand-back; the server may be why we stopped
            waiter.refresh(timeout=2)
    return end


def _run_worker(
    worker: Worker, waiter: CampaignWaiter, listener: AuditListener, is_done: Callable[[], bool] | None
) -> WorkEnd:
    announced: dict[str, float] = {}  # by model, the end of the pause that the listener knows of
    hold = FIRST_HOLD_SECONDS
    nothing_is_running = False
    while not has_ended(waiter.campaign):
        seconds_left = waiter.time_limit.remaining()
        if not seconds_left:
            return WorkEnd("timeout")
        if worker.step(min(STEP_SECONDS, seconds_left)):
            hold = FIRST_HOLD_SECONDS
            nothing_is_running = False
            if listener.wants_progress():
                waiter.poll()
        elif is_done and is_done():
            break
        elif nothing_is_running and _has_only_long_pauses(worker):
            pauses = [_describe_pause(model, pause) for model, pause in _active_pauses(worker).items()]
            return WorkEnd("timeout", "; ".join(pauses))
        else:  # reports are being matched, a model is paused, or another worker has the rest
            nothing_is_running = not waiter.poll(hold)["running"]
            hold = min(hold * 2, LONGEST_HOLD_SECONDS)
        for model, pause in _active_pauses(worker).items():
            if pause.until > announced.get(model, 0) + 1:
                announced[model] = pause.until
                listener.on_message(_describe_pause(model, pause))
        if listener.wants_progress():
            listener.on_progress(waiter.campaign)
    return WorkEnd("terminal")


def _active_pauses(worker: Worker) -> dict[str, Pause]:
    return {model: pause for model, pause in worker.pauses.copy().items() if pause.until > time.time()}


def _has_only_long_pauses(worker: Worker) -> bool:
    ends = [pause.until for pause in _active_pauses(worker).values()]
    return bool(ends) and min(ends) - time.time() > LONG_PAUSE_SECONDS


def _describe_pause(model: str, pause: Pause) -> str:
    seconds_left = pause.until - time.time()
    if pause.until == math.inf:
        state = "has stopped"
    elif seconds_left <= LONG_PAUSE_SECONDS:
        state = f"is paused for {math.ceil(seconds_left)} s"
    else:
        end = time.localtime(min(pause.until, _LATEST_PRINTABLE_TIME))
        state = f"is paused until {time.strftime('%Y-%m-%d %H:%M %Z', end)}"
    return f"{model} {state}: {pause.message}"
