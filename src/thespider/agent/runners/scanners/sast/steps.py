"""The steps of a flow within one function."""

from thespider.agent.runners.scanners.sast.matches import Match
from thespider.agent.runners.scanners.sast.results import Step


def carrying_steps(path: str, match: Match) -> list[Step]:
    """Return the assignments between a match's source and its sink, one for each line."""
    assert match.source
    seen_lines = {match.source.line, match.start.line}
    steps = []
    for assignment in match.assignments:
        if assignment.line not in seen_lines:
            seen_lines.add(assignment.line)
            # For a loop, the engine names its keyword.
            is_loop = assignment.variable in ("in", "of", "as", ":")
            note = "A loop goes through it" if is_loop else f"It goes into `{assignment.variable}`"
            steps.append(Step(path, assignment.line, note))
    return steps
