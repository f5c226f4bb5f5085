"""`run --verify` and `findings retest`."""

import pytest

pytestmark = pytest.mark.slow

GUARDS = "def allow(request):\n    require_login(request)\n    # sanitize(request) runs in the proxy\n"
NAMES = ("guarded", "invented", "commented", "vague", "real", "unanswered")


def refuted(quote):
    return {"verdict": "refuted", "reasoning": "Guarded.", "guard": {"path": "web.py", "line": 9, "quote": quote}}


def with_verifier(developer, *flaws, **verdicts):
    blind = " ".join(f"flaw_{name}" for name in flaws)
    verifier = developer.table("test/verifier", blind=blind, verify={f"flaw_{k}": v for k, v in verdicts.items()})
    code = "".join(f"def handle_{name}(request):\n    flaw_{name}(request)\n\n\n" for name in flaws)
    developer.begin(files={"app.py": code, "web.py": GUARDS}, config=verifier)


def test_only_a_refutation_with_a_guard_that_exists_changes_anything(developer):
    with_verifier(
        developer,
        *NAMES,
        "minor",
        guarded=refuted("require_login(request)"),
        invented=refuted("validate(request)"),
        commented=refuted("sanitize(request)"),
        vague=refuted("..."),
        real={"verdict": "Upheld"},
    )
    developer("run", expect=1)
    before = {name: detail["finding"] for name, detail in developer.findings().items()}

    ran = developer.ask("run", "--verify", expect=1)

    after = developer.findings()
    assert {name: [(one["verdict"], one["counts"]) for one in after[name]["verdicts"]] for name in after} == {
        "guarded": [("refuted", True)],
        **{name: [("refuted", False)] for name in ("invented", "commented", "vague")},
        "real": [("upheld", True)],
        "unanswered": [("unknown", False)],
        "minor": [],
    }
    moves = {name: after[name]["finding"]["likelihood"] - before[name]["likelihood"] for name in after}
    assert moves.pop("guarded") < 0 < moves.pop("real")
    assert set(moves.values()) == {0}
    assert (set(developer.statuses().values()), ran["verdict"]["matched"]) == ({"new"}, 6)
    assert ({one["model_code"] for one in ran["verifications"]}, ran["usage"]["cost_usd"]) == ({"test/verifier"}, 1)
    guarded = before["guarded"]["id"]
    assert "web.py:2: require_login(request)" in developer("findings", "show", guarded).stdout
    assert developer.ask("findings", "show", guarded)["verdicts"][0]["citation"]["line"] == 2

    again = developer.ask("run", "--verify", expect=1)["verifications"]
    assert len(again) == 4  # the two that count are not paid for twice


def test_verifying_takes_the_severe_first_and_stays_within_the_budget(developer, project):
    with_verifier(developer, "minor", "grave", minor={"verdict": "upheld"}, grave={"verdict": "upheld"})
    ci = {"THESPIDER_TOKEN": project.workspace.owner.secret("ci", projects=[project])}

    flags = "--verify", "--fail-on", "high,low", "--budget-usd", 3, "--jobs", 1
    ran = developer("run", *flags, "--json", expect=1, env=ci)

    told = {one["finding"]["canonical_severity"]: one["failure"] for one in ran.json["verifications"]}
    assert (told, ran.json["usage"]["cost_usd"]) == ({"high": None, "low": "budget"}, 3)
    assert "1 finding could not be verified" in ran.stderr


def test_retests_that_run_together_stay_within_the_budget(developer):
    developer.begin("a", "b", "c", "d")
    ids = [finding["id"] for finding in developer.ask("run", expect=1)["verdict"]["findings"]]

    retested = developer.ask("findings", "retest", *ids, "--budget-usd", 2.5, expect=1)  # each call costs a dollar

    assert retested["usage"]["cost_usd"] == 2
    assert [retest["failure"] for retest in retested["retests"]].count("budget") == 2


def test_retest_settles_the_findings_whose_code_has_changed(developer):
    developer.begin("gone", "stays", "unclear", "untouched")
    developer("run", expect=1)
    developer.commit(
        {
            "gone.py": "def handle_gone(request):\n    pass\n",
            **{f"{name}.py": f"def handle_{name}(request):\n    x = flaw_{name}(1)\n" for name in ("stays", "unclear")},
        }
    )
    developer.script(blind="flaw_stays flaw_unclear", retest={"flaw_unclear": {"verdict": None}})
    developer("run", expect=1)

    retested = developer.ask("findings", "retest", expect=1)

    assert sorted(one["verdict"] for one in retested["retests"]) == ["fixed", "inconclusive", "still_present"]
    assert developer.statuses() == {"gone": "fixed", "stays": "new", "unclear": "needs_retest", "untouched": "new"}
    assert retested["usage"]["cost_usd"] == 3
    assert "inconclusive" in developer("findings", "retest", expect=4).stdout

    developer.git("switch", "-q", "-c", "side")
    developer.commit({"untouched.py": "x = 1\n"})
    ran = developer("findings", "retest", developer.findings()["untouched"]["finding"]["id"])
    assert "only on its home branch" in ran.stderr
    assert developer.statuses()["untouched"] == "new"


def test_a_scanner_retests_its_own_findings_and_tells_twins_apart(developer):
    def code(**bodies):
        functions = (f"\n\ndef {name}(word):\n    {body}\n" for name, body in bodies.items())
        return {"app.py": "import subprocess\n" + "".join(functions)}

    flawed = "subprocess.run(f'ls {word}', shell=True)"
    developer.begin(files=code(one=flawed, two=flawed, three=flawed), models=())
    listed = developer.ask("run", "--scanners-only", expect=1)["verdict"]["findings"]
    ids = [one["id"] for one in sorted(listed, key=lambda one: one["primary_line"])]
    developer.commit(code(one=f"{flawed}  # noqa: S602", two="print(word)", three=flawed.replace("ls", "cat")))

    retests = developer.ask("findings", "retest", *ids, expect=1)["retests"]

    assert [(one["model_code"], one["verdict"], one["finding"]["status"]) for one in retests] == [
        ("sast", "still_present", "new"),
        ("sast", "fixed", "fixed"),
        ("sast", "still_present", "new"),
    ]
    developer.commit({"app.py": "def broken(:\n"})
    [broken] = developer.ask("findings", "retest", ids[0], expect=4)["retests"]
    assert (broken["verdict"], broken["finding"]["status"]) == ("inconclusive", "new")


def test_verifying_tells_of_the_findings_that_no_model_may_take(developer):
    developer.begin("shared", models=("test/first", "test/second"))
    assert "No model can verify 1 finding" in developer("run", "--verify", expect=1).stderr
