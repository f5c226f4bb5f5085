"""The sections of a slice's prompt that depend on what is reviewed."""

from thespider.agent.briefing.assignment import Assignment
from thespider.agent.briefing.dismissals import describe_dismissals
from thespider.agent.briefing.first_pass import describe_leads, run_first_pass
from thespider.agent.briefing.routes import describe_routes
from thespider.agent.prompts import APPLICATION_PASS, fixed_section, quoted_section
from thespider.schemas.claims import MAX_THREAT_MODEL


def threat_model(assignment: Assignment) -> str:
    """The team's own, or else the one that a model wrote."""
    if assignment.claim.profile != "security":
        return ""
    written = (assignment.claim.threat_model or "")[:MAX_THREAT_MODEL]
    return quoted_section("threat_model", assignment.application.snapshot.manifest.threat_model or written)


def routes(assignment: Assignment) -> str:
    if assignment.claim.profile != "security":
        return ""
    described = describe_routes(assignment.application, assignment.review_pass, assignment.claim.files)
    return quoted_section("routes", described)


def dismissals(assignment: Assignment) -> str:
    claim = assignment.claim
    described = describe_dismissals(claim.dismissals, assignment.application.snapshot, claim.files)
    return quoted_section("dismissals", described)


def leads(assignment: Assignment) -> str:
    if assignment.review_pass is APPLICATION_PASS:
        return ""
    application = assignment.application
    reports = application.leads
    if reports is None:
        reports = run_first_pass(application.snapshot, assignment.reviewers, assignment.stop)
        if not assignment.stop.is_set():
            application.leads = reports
    return quoted_section("first_pass", describe_leads(reports, assignment.claim.files))


def controls(assignment: Assignment) -> str:
    """The look at the whole application, in a slice that holds it. A slice of its own has it as its focus."""
    is_part = assignment.claim.whole_application and assignment.review_pass is not APPLICATION_PASS
    return fixed_section("controls") if is_part else ""


def threat_model_request(assignment: Assignment) -> str:
    return fixed_section("write_threat_model") if assignment.wants_threat_model else ""
