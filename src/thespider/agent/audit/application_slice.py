"""Planning the one look at a whole application, for the controls that it lacks."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from thespider.agent.briefing.application import Application, handler_path
from thespider.agent.briefing.forecast import estimate_prompt_size, list_reuse_inputs
from thespider.agent.prompts import APPLICATION_PASS
from thespider.agent.runners.base import Runner
from thespider.agent.runners.reviewers import Reviewers, is_scanner
from thespider.schemas.plans import FilePart, SlicePlan

MAX_BYTES = 60_000
MAX_FILES = 20
_LARGE_BYTES = 500_000  # from here on, code without routes is worth a threat model too
_BUCKET = "whole application"


def with_application_look(
    slices: Sequence[SlicePlan], application: Application, reviewers: Reviewers
) -> list[SlicePlan]:
    """Return a full audit's slices with one look for each model: in a slice that has the application, or in a new one.

    A new one comes before the other slices of models, which get the threat model that it writes.
    """
    planned = list(slices)
    if reviewers.profile != "security":
        return planned
    added = []
    for runner in reviewers.runners:
        own = [each for each in planned if (each.model_code, each.pass_code) == (runner.model.code, "general")]
        if is_scanner(runner.model) or not own:
            continue
        if holder := _find_holder(own, application):
            planned[planned.index(holder)] = replace(holder, whole_application=True)
        elif extra := _plan_extra_slice(own, application, runner, reviewers):
            added.append(extra)
    first = next((position for position, each in enumerate(planned) if not each.scanner), 0)
    return [*planned[:first], *added, *planned[first:]]


def _list_whole_files(slices: Sequence[SlicePlan]) -> dict[str, FilePart]:
    return {part.path: part for each in slices for part in each.files if not part.first_line}


def _find_holder(slices: Sequence[SlicePlan], application: Application) -> SlicePlan | None:
    """Return the only slice, or the one that has every route and setting."""
    if len(slices) == 1:
        return slices[0]
    routed = {path for route in application.planned_routes for path in (route.path, handler_path(route))}
    if not routed:
        return None
    core = routed.union(application.control_files) & {part.path for each in slices for part in each.files}
    return next((each for each in slices if core and core <= _list_whole_files([each]).keys()), None)


def _plan_extra_slice(
    slices: Sequence[SlicePlan], application: Application, runner: Runner, reviewers: Reviewers
) -> SlicePlan | None:
    snapshot = application.snapshot
    taken = _list_whole_files(slices)
    if not application.planned_routes and sum(snapshot.files[path].size for path in taken) < _LARGE_BYTES:
        return None
    candidates = [path for path in application.control_files if path in taken]
    candidates = candidates or [route.path for route in application.planned_routes if route.path in taken][:1]
    parts: list[FilePart] = []
    size = 0
    for path in candidates:
        if len(parts) < MAX_FILES and size + snapshot.files[path].size <= MAX_BYTES:
            parts.append(taken[path])
            size += snapshot.files[path].size
    if not parts:
        return None
    told = list_reuse_inputs(application, APPLICATION_PASS, reviewers, parts)
    return replace(
        slices[0],
        bucket_code=_BUCKET,
        pass_code=APPLICATION_PASS.code,
        pass_name=APPLICATION_PASS.name,
        files=parts,
        whole_application=True,
        reuse_key=hashlib.sha256(msgspec.json.encode([told, reviewers.redact, parts])).hexdigest(),
        estimate_usd=runner.estimate_usd(estimate_prompt_size(application, APPLICATION_PASS, reviewers, parts, size)),
    )
