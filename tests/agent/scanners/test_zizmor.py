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
