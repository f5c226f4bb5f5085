"""Planning the look at a whole application, and what a prompt is expected to hold."""

import threading

import msgspec
import pytest

from tests.support.frozen import snapshot_of
from thespider.agent.audit.application_slice import MAX_BYTES, with_application_look
from thespider.agent.audit.slicing import Slicer
from thespider.agent.briefing.application import Application
from thespider.agent.briefing.briefer import Briefer
from thespider.agent.briefing.first_pass import describe_leads
from thespider.agent.runners.llm.sources import contents_section
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.client.config import Bucket, Config, Model
from thespider.schemas.claims import Claim
from thespider.schemas.plans import FilePart
from thespider.schemas.reports import Citation, Report

MODEL = Model(code="test/reviewer", agent="command", command="true")
FILLER = "total = price * quantity + shipping_cost\n"
VIEW = "from app import app\n\n@app.route('/notes')\ndef notes():\n    return 'ok'\n"
APP = {"app.py": "from flask import Flask\napp = Flask(__name__)\n", "web/notes.py": VIEW, "lib/sums.py": FILLER}


def reviewers_for(*apart, profile="security", model=MODEL, **settings):
    buckets = tuple(Bucket(code=path, paths=(path,)) for path in apart)
    return Reviewers.from_config(Config(project="a/b", models=(model,), buckets=buckets, **settings), profile, "quick")


def plan(snapshot, reviewers):
    slicer = Slicer(snapshot, reviewers, "", None)
    return with_application_look([one for one, _ in slicer.slices()], slicer.application, reviewers)


def looks(snapshot, reviewers):
    slices = [one for one in plan(snapshot, reviewers) if one.whole_application]
    return [(one.pass_code, sorted(part.path for part in one.files)) for one in slices]


def prompt_of(snapshot, reviewers, planned):
    ids = dict.fromkeys(("attempt_id", "slice_id", "project_id", "campaign_id"), 1)
    fields = ids | msgspec.to_builtins(planned) | {"at_base": False, "commit": None, "profile": reviewers.profile}
    claim = msgspec.convert(fields, Claim)
    briefing = Briefer(SnapshotPair(snapshot), reviewers).brief(claim, reviewers.passes[0], threading.Event())
    return briefing.opening + contents_section(snapshot.unpack(), planned.files) + briefing.closing


def test_the_look_costs_a_slice_only_where_routes_and_settings_are_apart(tmp_path):
    snapshot = snapshot_of(APP, tmp_path)

    assert looks(snapshot, reviewers_for()) == [("general", sorted(APP))]
    assert looks(snapshot, reviewers_for("lib/")) == [("general", ["app.py", "web/notes.py"])]
    assert looks(snapshot, reviewers_for("web/")) == [("whole-application", ["app.py"])]
    assert looks(snapshot, reviewers_for("web/", profile="bugs")) == []


def test_the_extra_slice_has_only_files_that_fit_and_that_its_model_takes(tmp_path):
    files = {"settings.py": "X = 1\n", "middleware.py": FILLER * (MAX_BYTES // len(FILLER) + 1), "vault/config.py": "x"}
    choosy = msgspec.structs.replace(MODEL, files=("*.py", "!vault/config.py"))

    found = looks(snapshot_of(APP | files, tmp_path), reviewers_for("web/", model=choosy))

    assert found == [("whole-application", ["app.py", "settings.py"])]


def test_settings_and_defences_come_before_sign_in_handlers_and_namesakes_are_left_out(tmp_path):
    wanted = ["site/middleware.py", "site/settings/base.py", "app.py", "web/enter.py"]
    files = dict.fromkeys([*wanted, "pages/settings/tabs.ts", "lib/author.py"], FILLER) | APP
    files |= {"web/enter.py": VIEW.replace("/notes", "/login"), "web/stats.py": VIEW.replace("/notes", "/a/sessions")}

    assert Application(snapshot_of(files, tmp_path)).control_files == wanted


@pytest.mark.parametrize(("lines", "notes"), [(1, None), (1, "A long note. " * 2000), (2500, None)])
def test_an_estimate_is_within_a_tenth_of_what_the_prompt_holds(tmp_path, lines, notes):
    snapshot = snapshot_of(APP | {"lib/sums.py": FILLER * lines}, tmp_path)
    input_only = msgspec.structs.replace(MODEL, input_usd_per_million=10, output_usd_per_million=0)
    reviewers = reviewers_for(model=input_only, notes=notes)
    [planned] = plan(snapshot, reviewers)

    real = reviewers.runners[0].estimate_usd(len(prompt_of(snapshot, reviewers, planned)))

    assert planned.estimate_usd == pytest.approx(real, rel=0.1)


def test_a_piece_of_a_file_gets_only_its_own_leads_the_most_severe_first():
    def lead(line, severity):
        return Report(title=severity, severity=severity, files=[Citation(path="a.py", line=line)])

    leads = [lead(9, "high"), lead(10, "low"), lead(20, "critical"), lead(21, "high")]

    described = describe_leads(leads, [FilePart(path="a.py", blob="0", first_line=10, last_line=20)])

    assert described == "a.py:20 | critical\na.py:10 | low"
