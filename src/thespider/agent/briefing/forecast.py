"""What planning needs to know of a prompt that is not written yet: what it depends on, and its size."""

from collections.abc import Sequence

from thespider.agent.briefing.application import Application
from thespider.agent.briefing.routes import describe_routes, list_access, select_routes
from thespider.agent.prompts import ReviewPass, files_section
from thespider.agent.runners.reviewers import Reviewers
from thespider.schemas.plans import FilePart

_LINE_NUMBERS = 0.1  # of the code's size: about four characters for a line of forty
_BACKGROUND = 3000  # the repository map, the leads and a model's threat model or the list of controls


def list_reuse_inputs(
    application: Application, review_pass: ReviewPass, reviewers: Reviewers, parts: Sequence[FilePart]
) -> list[object]:
    """Return the parts of the prompt whose change calls for a new review.

    Dismissals, leads and a model's threat model are left out: they only help, and would change with every decision.
    """
    inputs: list[object] = [review_pass.version, reviewers.notes]
    if reviewers.profile == "security":
        routes = select_routes(application, review_pass, parts)
        inputs += [application.snapshot.manifest.threat_model, list_access(routes)]
    return inputs


def estimate_prompt_size(
    application: Application, review_pass: ReviewPass, reviewers: Reviewers, parts: Sequence[FilePart], size: int
) -> int:
    """Return the bytes of the prompt for those parts, whose code has that size."""
    texts = [review_pass.task, review_pass.focus, reviewers.notes]
    if reviewers.profile == "security":
        texts += [application.snapshot.manifest.threat_model, describe_routes(application, review_pass, parts)]
    names = 2 * len(files_section(parts))  # in the list, and above the contents
    return sum(len(text or "") for text in texts) + names + _BACKGROUND + round(size * (1 + _LINE_NUMBERS))
