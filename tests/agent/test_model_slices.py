"""What models are sent, in which slices, and how much of it again after an edit."""

import random
from statistics import mean

import msgspec
import pytest

from tests.support.frozen import snapshot_of
from thespider.agent.audit.slicing import Slicer
from thespider.agent.briefing import application
from thespider.agent.runners.reviewers import Reviewers
from thespider.client.config import Bucket, Config, Model
from thespider.client.trust import settings_needing_trust

MODEL = Model(code="test/reviewer", agent="command", command="true")
SECRETS = Model(code="secrets", agent="scanner")
FOREIGN = {
    "static/carousel.js": "/*! Carousel v2.3.1 | MIT */\n" + "show(page);\n" * 400,
    "static/site.css": "p { margin: 0 }\n",
    "locale/de.po": 'msgid "Yes"\n',
    "towns.csv": "Aachen\n",
    "README.md": "# Shop\n",
    "tests/test_app.py": "def test_it(): pass\n",
}
REASONS = ["copied library", "asset", "translation", "data", "prose", "test code"]
OWN = {"app.py": "x = 1\n", "templates/page.html": "<p>{{ x }}</p>\n", "settings.yml": "debug: true\n"}


@pytest.fixture
def slicer(tmp_path):
    def make(files, /, *, others=(), changed=None, profile="security", subfolder="", buckets=(), **settings):
        snapshot = snapshot_of(files, tmp_path)
        for path, file in snapshot.files.items():
            file.test = path.startswith("tests/")
        config = Config(project="a/b", models=(msgspec.structs.replace(MODEL, **settings), *others), buckets=buckets)
        return Slicer(snapshot, Reviewers.from_config(config, profile, "quick"), subfolder, changed)

    return make


def groups(slicer, code=MODEL.code):
    return [[part.path for part in one.files] for one, _ in slicer.slices() if one.model_code == code]


def test_a_model_gets_only_the_applications_own_code_and_coverage_says_why(slicer):
    by_reason = {reason: [path] for reason, path in zip(REASONS, FOREIGN, strict=True)}
    scanned = slicer(OWN | FOREIGN, others=[SECRETS])
    assert (groups(scanned), groups(scanned, "secrets")) == ([sorted(OWN)], [sorted(OWN | FOREIGN)])
    coverage, failing = scanned.coverage()
    assert (coverage.not_for_models, coverage.skipped, failing) == (by_reason, {}, [])
    coverage, failing = slicer(OWN | FOREIGN).coverage()
    assert (coverage.not_for_models, coverage.skipped, failing) == ({}, by_reason, [])


def test_what_a_pull_request_changes_goes_to_the_model_whatever_it_looks_like(slicer):
    request = slicer(OWN | FOREIGN, changed={"app.py", *FOREIGN})
    assert sorted(groups(request)) == [sorted(FOREIGN), ["app.py"]]
    assert request.coverage()[0].skipped.keys() == {"unchanged"}
    [(full_audit, _)] = slicer(OWN | FOREIGN).slices()
    assert full_audit.reuse_key in [whole.reuse_key for _, whole in request.slices()]


def test_tests_are_sent_for_bugs_by_name_or_as_the_only_code(slicer):
    files = OWN | FOREIGN
    assert groups(slicer(files, profile="bugs")) == [sorted([*OWN, "tests/test_app.py"])]
    assert groups(slicer(files, subfolder="tests/")) == [["tests/test_app.py"]]
    assert groups(slicer(files, files=("tests/", "*.po"))) == [["locale/de.po", "tests/test_app.py"]]


@pytest.mark.parametrize(
    ("settings", "limit"), [({}, 300_000), ({"base_url": "http://127.0.0.1:1"}, 120_000), ({"slice_kb": 30}, 30_000)]
)
def test_an_application_is_one_slice_if_it_fits_the_model(slicer, settings, limit):
    files = {f"part{number}/a.py": "#" * (limit // 10) for number in range(10)}
    assert len(groups(slicer(files, **settings))) == 1
    assert len(groups(slicer(files | {"more.py": "#"}, **settings))) > 1


def test_a_config_without_a_slice_size_needs_no_new_trust():
    assert "slice_kb" not in settings_needing_trust(Config(project="a/b", models=(MODEL,)))["model"][0]


def feature(name, size, *, guarded=True):
    """A handler, and in other folders its guard, service, queries, template and partial."""
    padding = "#" * (size // 6) + "\n"
    files = {
        f"web/{name}.py": f"from flask import Blueprint, render_template\nfrom common.text import clean\n"
        f"from guards.may_{name} import login_required\nfrom services.do_{name} import change\n"
        f"pages = Blueprint('{name}', __name__)\n@pages.post('/{name}')\n{'@login_required' * guarded}\n"
        f"def edit():\n    return render_template('{name}/edit.html', result=change(clean()))\n",
        f"guards/may_{name}.py": "def login_required(view):\n    return view\n",
        f"services/do_{name}.py": f"from store.sql_{name} import save\ndef change(text):\n    return save(text)\n",
        f"store/sql_{name}.py": "def save(text):\n    return cursor.execute(text)\n",
        f"templates/{name}/edit.html": "{% include '_form.html' %}\n",
        f"templates/{name}/_form.html": "<p>{{ result }}</p>\n",
    }
    return {path: text + padding for path, text in files.items()}


COMMON = {"common/text.py": "def clean():\n    return ''\n"}
FEATURES = {name: feature(name, 6000, guarded=name != "stock") for name in ("cart", "order", "stock", "user")}
SHOP = (
    COMMON
    | {"admin/api/auth.py": "#" * 9900}
    | {path: text for each in FEATURES.values() for path, text in each.items()}
)


def test_a_handler_is_read_with_its_templates_guard_and_callees_and_the_unguarded_one_first(slicer):
    planned = slicer(SHOP, slice_kb=10)
    slices = groups(planned)
    assert sorted(path for paths in slices for path in paths) == sorted(SHOP)
    assert all(any(files.keys() <= set(paths) for paths in slices) for files in FEATURES.values())
    assert "web/stock.py" in slices[0]
    assert "admin/api/auth.py" in slices[-1]
    assert [one.bucket_code for one, _ in planned.slices()] == ["web"] * 4 + ["admin/api"]


def test_a_bucket_of_the_config_takes_files_from_their_handlers(slicer):
    planned = slicer(SHOP, slice_kb=10, buckets=(Bucket(code="sql", paths=("store/",)),))
    [named] = [one for one, _ in planned.slices() if one.bucket_code == "sql"]
    assert [part.path for part in named.files] == [f"store/sql_{name}.py" for name in FEATURES]
    assert sorted(path for paths in groups(planned) for path in paths) == sorted(SHOP)


def test_a_tree_that_is_too_large_to_map_is_sliced_by_folder(slicer, monkeypatch):
    monkeypatch.setattr(application, "MAX_MAPPED_BYTES", 1000)
    handlers = {f"web/{name}.py" for name in FEATURES}
    assert any(handlers <= set(paths) for paths in groups(slicer(SHOP, slice_kb=10)))


@pytest.mark.slow
@pytest.mark.parametrize("edit", ["line", "import", "route"])
def test_one_edit_reruns_under_two_percent_of_a_large_application(slicer, edit):
    """Its 18 MB are in slices of the usual size."""
    chance = random.Random(edit)
    names = sorted({"".join(chance.choices("abcdefghijklmnopqr", k=8)) for _ in range(300)})
    files = dict(COMMON)
    for name in names:
        files |= feature(name, chance.randrange(20_000, 100_000))

    def plan(files):
        return {one.reuse_key: one.estimate_usd for one, _ in slicer(files).slices()}

    assert any({f"web/{names[0]}.py", f"store/sql_{names[0]}.py"} <= set(paths) for paths in groups(slicer(files)))
    before = plan(files)
    shares = []
    for _ in range(6):
        name, other = chance.sample(names, 2)
        path = chance.choice([f"web/{name}.py", f"services/do_{name}.py"])
        added = {
            "line": "edited = 1\n" * 20,
            "import": f"from services.do_{other} import change as other\n",
            "route": "from flask import Flask\napp = Flask(__name__)\n@app.get('/new')\ndef new():\n    return ''\n",
        }
        after = plan(files | {path: files[path] + added[edit]})
        shares.append(sum(after[key] for key in after.keys() - before.keys()) / sum(before.values()))
    assert min(shares) > 0
    assert mean(shares) < 0.02
