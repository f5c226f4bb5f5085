"""zizmor as a reviewer."""

import pytest

PATH = ".github/workflows/ci.yml"
WORKFLOW = """\
on: issues
permissions: {}
jobs:
  a:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-python@v5
      - uses: other/action@v1
      - run: echo "${{ github.event.issue.title }}"
"""


def found(outcome):
    return sorted((report.files[0].line, report.rule, report.severity) for report in outcome.reports)


@pytest.mark.parametrize("text", [WORKFLOW, "\ufeff" + WORKFLOW.replace("\n", "\r\n"), WORKFLOW.replace("\n", "\r")])
def test_injection_ranks_above_pinning_whatever_the_checkout_says(scan, text):
    config = "rules:\n  template-injection:\n    disable: true\n"
    outcome = scan("zizmor", {PATH: text, "zizmor.yml": config, ".github/zizmor.yml": config, ".gitignore": "*"})
    assert (outcome.failure, outcome.reviewed) == (None, [PATH])
    assert found(outcome) == [(8, "unpinned-uses", "low"), (9, "template-injection", "high")]


def test_an_ignore_comment_is_passed_on_and_hides_nothing(scan):
    outcome = scan("zizmor", {PATH: WORKFLOW.rstrip() + " # zizmor: ignore[template-injection]\n"})
    assert {report.rule: bool(report.suppression) for report in outcome.reports} == {
        "template-injection": True,
        "unpinned-uses": False,
    }


@pytest.mark.parametrize("content", ["a: [\n", "a: 1\n", b"on: push # \xe9\n"])
def test_a_broken_workflow_is_not_reviewed_and_the_others_are(scan, content):
    outcome = scan("zizmor", {".github/workflows/bad.yml": content, PATH: WORKFLOW})
    assert (outcome.reviewed, outcome.final, len(outcome.reports)) == ([PATH], True, 2)
    assert "bad.yml" in outcome.message


def test_a_file_that_github_would_not_run_is_no_failure(scan):
    outcome = scan("zizmor", {PATH: "# on: push\n", "rules/action.yml": "kind: other\n"})
    assert (outcome.failure, len(outcome.reviewed)) == (None, 2)


def test_an_action_is_audited(scan):
    step = '    - shell: bash\n      run: echo "${{ inputs.a }}"\n'
    outcome = scan("zizmor", {"ci/action.yml": f"name: a\ndescription: a\nruns:\n  using: composite\n  steps:\n{step}"})
    assert [report.rule for report in outcome.reports] == ["template-injection"]


def workflow(trigger, value="a", step="run: make"):
    job = f'    runs-on: ubuntu-latest\n    steps:\n      - run: echo "{value}"\n      - {step}\n'
    return f"name: issues\n{trigger}\njobs:\n  a:\n{job}  b:\n{job}"


def of_rule(outcome, rule):
    return [report for report in outcome.reports if report.rule == rule]


@pytest.mark.parametrize(
    ("trigger", "expression", "severity"),
    [
        ("on: [push, issue_comment]", "github.event.comment.body", "high"),
        ("'on':\n  push:\n\n# labels\n  pull_request_target:", "github.head_ref", "high"),
        ("on: workflow_call", "github.event.issue.title", "high"),
        ("on:\n  workflow_call:\n    inputs:\n      version: {type: string}", "inputs.version", "medium"),
        ("on: push", "github.event.head_commit.message", "medium"),
        ("on: push # not on issues", "github.ref_name", "low"),
        ("on: workflow_dispatch", "github.event.inputs.version", "low"),
    ],
)
def test_an_injection_is_rated_by_who_can_choose_the_value(scan, trigger, expression, severity):
    outcome = scan("zizmor", {PATH: workflow(trigger, f"${{{{ {expression} }}}}")})
    reports = of_rule(outcome, "template-injection")
    assert [report.severity for report in reports] == [severity] * 2
    assert [bool(report.tool_fingerprint) for report in reports] == [severity == "low"] * 2


def test_default_permissions_are_one_decision_unless_outsiders_start_the_workflow(scan):
    triggers = {"a": "push", "b": "pull_request", "c": "issues", "d": "issues"}
    outcome = scan("zizmor", {f".github/workflows/{name}.yml": workflow(f"on: {on}") for name, on in triggers.items()})
    decisions = {}
    for report in of_rule(outcome, "excessive-permissions"):
        decisions.setdefault(report.tool_fingerprint, set()).add((report.files[0].path[-5], report.severity))
    assert sorted(map(sorted, decisions.values())) == [
        [("a", "low"), ("b", "low")],
        [("c", "medium")],
        [("d", "medium")],
    ]


def test_a_checkouts_token_counts_only_if_it_is_uploaded_and_else_closes_no_finding(scan):
    checkout = "uses: actions/checkout@v4"
    outcome = scan("zizmor", {PATH: workflow("on: push", step=checkout)})
    assert not of_rule(outcome, "artipacked")
    assert "artipacked" not in outcome.rules

    upload = f"{checkout}\n      - uses: actions/upload-artifact@v3\n        with:\n          path: ."
    outcome = scan("zizmor", {PATH: workflow("on: push", step=upload)})
    assert len(of_rule(outcome, "artipacked")) == 2
    assert "artipacked" in outcome.rules


@pytest.mark.parametrize(
    ("step", "severity"),
    [
        ("uses: actions/labeler@v5", "low"),
        ("run: gh pr checkout 1", "medium"),
        ("uses: a/download-artifact@v4", "medium"),
    ],
)
def test_an_open_trigger_matters_where_an_outsiders_files_are_fetched(scan, step, severity):
    outcome = scan("zizmor", {PATH: workflow("on: pull_request_target", step=step)})
    assert [report.severity for report in of_rule(outcome, "dangerous-triggers")] == [severity]
