"""Flows that cross functions and files."""

import hashlib
import threading
import time
from textwrap import dedent

import pytest

from thespider.agent.code_map.reading import read_file
from thespider.agent.runners.scanners.sast import engine
from thespider.agent.runners.scanners.sast.analysis import analyze
from thespider.agent.runners.scanners.sast.excerpts import empty_functions, list_other_functions
from thespider.agent.runners.scanners.sast.results import make_reports

pytestmark = pytest.mark.slow


def run(files, test_code=()):
    contents = {
        path: text if isinstance(text, bytes) else dedent(text).lstrip().encode() for path, text in files.items()
    }
    blobs = {path: hashlib.sha1(content).hexdigest() for path, content in contents.items()}
    analysis = analyze(blobs, contents.__getitem__, time.monotonic() + 250, threading.Event(), test_code)
    return make_reports(analysis.results, contents.__getitem__), analysis.unread


def traced(files, cwe="CWE-89", **options):
    """Return each traced report's place, with the places of its steps."""
    reports, unread = run(files, **options)
    assert unread == {}
    places = {}
    for report in reports:
        first, *steps = [f"{file.path}:{file.line}" for file in report.files]
        if steps and report.cwes == [cwe]:
            places[first] = steps
    return places


# A handler, a function in a second file with QUERY in it, and QUERY built and bound.
LANGUAGES = {
    "python": (
        {
            "views.py": "from flask import request\nimport store\ndef show():\n    store.by_name(request.args['n'])\n",
            "store.py": "def by_name(name):\n    cursor.execute(QUERY)\n",
        },
        '''f"SELECT * FROM t WHERE n = '{name}'"''',
        '"SELECT * FROM t WHERE n = ?", [name]',
    ),
    "typescript": (
        {
            "app.ts": "import { byName } from './store';\napp.get('/', (req, res) => { byName(req.query.n); });\n",
            "store.ts": "export function byName(name: string) {\n  return pool.query(QUERY);\n}\n",
        },
        "`SELECT * FROM t WHERE n = '${name}'`",
        "'SELECT * FROM t WHERE n = $1', [name]",
    ),
    "go": (
        {
            "web.go": 'package app\nimport "net/http"\nfunc show(w http.ResponseWriter, r *http.Request) {\n'
            '\tbyName(db, r.URL.Query().Get("n"))\n}\n',
            "store.go": 'package app\nimport "database/sql"\nfunc byName(db *sql.DB, name string) {\n'
            "\tdb.Query(QUERY)\n}\n",
        },
        '''"SELECT * FROM t WHERE n = '" + name + "'"''',
        '"SELECT * FROM t WHERE n = ?", name',
    ),
    "java": (
        {
            "Web.java": "class Web {\n  Store store;\n  void show(HttpServletRequest request) {\n"
            '    store.byName(request.getParameter("n"));\n  }\n}\n',
            "Store.java": "class Store {\n  JdbcTemplate jdbc;\n  void byName(String name) {\n"
            "    jdbc.queryForList(QUERY);\n  }\n}\n",
        },
        '''"SELECT * FROM t WHERE n = '" + name + "'"''',
        '"SELECT * FROM t WHERE n = ?", name',
    ),
    "php": (
        {
            "index.php": "<?php\nrequire 'store.php';\nby_name($pdo, $_GET['n']);\n",
            "store.php": "<?php\nfunction by_name($pdo, $name) {\n  $pdo->QUERY;\n}\n",
        },
        """query("SELECT * FROM t WHERE n = '$name'")""",
        'prepare("SELECT * FROM t WHERE n = ?")->execute([$name])',
    ),
    "ruby": (
        {
            "notes_controller.rb": "class NotesController < ApplicationController\n  def show\n"
            "    Note.by_name(params[:n])\n  end\nend\n",
            "note.rb": "class Note < ApplicationRecord\n  def self.by_name(name)\n    Note.where(QUERY)\n  end\nend\n",
        },
        '''"n = '#{name}'"''',
        '"n = ?", name',
    ),
    "csharp": (
        {
            "Web.cs": "class Web : Controller {\n  Store store;\n  void Show() {\n"
            '    store.ByName(Request.Query["n"]);\n  }\n}\n',
            "Store.cs": "class Store {\n  void ByName(string name) {\n    db.Notes.FromSqlRaw(QUERY);\n  }\n}\n",
        },
        '''"SELECT * FROM t WHERE n = '" + name + "'"''',
        '"SELECT * FROM t WHERE n = {0}", name',
    ),
}


def with_query(files, query):
    return {path: text.replace("QUERY", query) for path, text in files.items()}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_request_that_reaches_sql_through_a_second_file_is_found_and_its_bound_twin_is_not(language):
    files, built, bound = LANGUAGES[language]
    handler, store = files
    [(place, steps)] = traced(with_query(files, built)).items()
    assert place.startswith(store)
    assert steps[0].startswith(handler)
    assert steps[-1] == place
    assert run(with_query(files, bound)) == ([], {})


STORE = """
    def find(table, name):
        query = f"SELECT * FROM {table} WHERE name = ?"
        return cursor.execute(query, [name])
"""


@pytest.mark.parametrize(
    ("arguments", "is_found"),
    [
        ("request.args['t'], 'x'", True),
        ("'notes', request.args['n']", False),
        ("name='x', table=request.args['t']", True),
        ("name=request.args['n'], table='notes'", False),
        ("int(request.args['t']), 'x'", False),
    ],
)
def test_an_argument_counts_only_for_its_own_parameter(arguments, is_found):
    views = f"from flask import request\nfrom store import find\ndef show():\n    find({arguments})\n"
    assert bool(traced({"views.py": views, "store.py": STORE})) == is_found


def test_each_step_is_cited_through_a_wrapper_and_three_files():
    files = {
        "web.py": """
            from flask import request
            import service
            def read_table():
                return request.args["table"]
            def show():
                table = read_table()
                service.load(table)
        """,
        "service.py": "from store import find as lookup\ndef load(kind):\n    return lookup(kind, 'x')\n",
        "store.py": STORE,
    }
    steps = "web.py:4 web.py:4 web.py:6 web.py:7 service.py:2 service.py:3 store.py:1 store.py:2 store.py:3"
    assert traced(files) == {"store.py:3": steps.split()}


def test_a_function_of_the_same_name_elsewhere_is_not_the_callee():
    files = {
        "views.py": "from flask import request\nfrom cache import find\ndef show():\n    find(request.args['t'], 1)\n",
        "cache.py": "def find(key, default):\n    return default\n",
        "store.py": STORE,
    }
    assert traced(files) == {}


def test_callers_of_one_query_helper_are_each_a_flaw_of_their_own():
    files = {
        "db.py": "def run(sql):\n    return cursor.execute(sql)\n",
        "views.py": """
            from flask import request
            from db import run
            def show():
                run("SELECT * FROM notes WHERE id = " + request.args["id"])
            def delete():
                run("DELETE FROM notes WHERE id = " + request.args["id"])
            def count():
                run("SELECT count(*) FROM notes")
        """,
    }
    flows = traced(files)
    assert {place: steps[-1] for place, steps in flows.items()} == {"views.py:4": "db.py:2", "views.py:6": "db.py:2"}


def test_six_calls_are_followed_from_a_request_and_from_a_handlers_parameter():
    steps = "".join(f"def step{number}(name):\n    step{number + 1}(name)\n" for number in range(1, 6))
    last = "def step6(name):\n    cursor.execute('SELECT ' + name)\n"
    head = "from flask import Flask, request\nfrom store import step1\napp = Flask(__name__)\n"
    for view in (
        "def show():\n    step1(request.args['n'])\n",
        "@app.get('/<name>')\ndef show(name):\n    step1(name)\n",
    ):
        assert list(traced({"views.py": head + view, "store.py": steps + last})) == ["store.py:12"]


@pytest.mark.parametrize("nesting", ["value = [value]", "table[key] = {'sql': table[key]}"])
def test_data_is_followed_past_a_loop_that_puts_a_value_inside_itself(nesting):
    view = f"""
        from flask import request
        def show(table):
            name = request.args['n']
            for key, value in table.items():
                if not isinstance(value, list):
                    {nesting}
                print(value)
            cursor.execute('SELECT ' + name)
    """
    assert list(traced({"views.py": view})) == ["views.py:8"]


@pytest.mark.parametrize(("hook", "is_reported"), [("", True), ("@app.before_request", False)])
def test_a_pattern_does_not_call_a_route_open_that_the_map_sees_guarded(hook, is_reported):
    application = f"""
        from flask import Flask, abort, session
        app = Flask(__name__)
        {hook}
        def require_login():
            if "user" not in session:
                abort(401)
        @app.get("/admin/export")
        def export():
            return dump()
    """
    reports, _ = run({"app.py": application})
    assert any(report.cwes == ["CWE-306"] for report in reports) == is_reported


def test_another_files_wrapper_does_not_hide_a_source_inside_a_call_of_the_same_name():
    files = {
        "inputs.py": "from flask import request\ndef target():\n    return request.args['url']\n"
        "def get(name):\n    return request.args[name]\n",
        "other.py": "from inputs import get\ndef show():\n    print(get('name'))\n",
        "views.py": "import requests\nfrom inputs import target\ndef fetch():\n    requests.get(target())\n",
    }
    assert list(traced(files, "CWE-918")) == ["views.py:4"]


def test_recursion_ends():
    views = """
        from flask import request
        def odd(table):
            even(table)
        def even(table):
            odd(table)
            cursor.execute("SELECT * FROM " + table)
        def show():
            odd(request.args["t"])
    """
    assert list(traced({"views.py": views})) == ["views.py:6"]


def test_a_test_is_no_source():
    files = {
        "test_store.py": "from flask import request\nfrom store import find\nfind(request.args['t'], 'x')\n",
        "store.py": STORE,
    }
    assert traced(files)
    assert traced(files, test_code={"test_store.py"}) == {}


@pytest.mark.parametrize("suffix", ["js", "ts"])
def test_data_is_followed_in_a_classs_arrow_function(suffix):
    controller = """
        class Notes {
          show = async (req, res) => {
            await pool.query("SELECT * FROM notes WHERE id = " + req.params.id);
          };
        }
    """
    assert list(traced({f"notes.{suffix}": controller})) == [f"notes.{suffix}:3"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("latin-1"),
    ],
)
def test_files_as_people_save_them_give_the_same_flow(save):
    files, built, _ = LANGUAGES["typescript"]
    files = {path: f"// café\n{text}" for path, text in with_query(files, built).items()}
    assert traced({path: save(text) for path, text in files.items()}) == traced(files) != {}


def test_a_file_that_does_not_parse_costs_only_itself():
    files, built, _ = LANGUAGES["python"]
    reports, unread = run(with_query(files, built) | {"broken.py": "x = 1\ndef (:::\n  ]]\n"})
    assert list(unread) == ["broken.py"]
    assert [report.files[0].path for report in reports] == ["store.py"]


def test_a_slow_rule_costs_only_its_file_and_is_tried_again(monkeypatch):
    files, built, _ = LANGUAGES["python"]
    lines = "".join(f"    v{number + 1} = cursor.execute(v{number} + request.args['x'])\n" for number in range(3000))
    files = with_query(files, built) | {"slow.py": f"from flask import request\ndef show(v0):\n{lines}"}
    monkeypatch.setattr(engine, "RULE_SECONDS", 0.5)
    for _ in range(2):
        reports, unread = run(files)
        assert list(unread) == ["slow.py"]
        assert "timeout" in unread["slow.py"]
        assert "store.py" in [report.files[0].path for report in reports]


def test_a_second_try_that_runs_out_of_time_costs_only_its_file(monkeypatch):
    files, built, _ = LANGUAGES["python"]
    lines = "".join(f"    v{number + 1} = cursor.execute(v{number} + request.args['y'])\n" for number in range(3000))
    monkeypatch.setattr(engine, "RULE_SECONDS", 0.5)
    monkeypatch.setattr(engine, "_RETRY_SECONDS", 0.01)
    reports, unread = run(with_query(files, built) | {"slow.py": f"from flask import request\ndef show(v0):\n{lines}"})
    assert list(unread) == ["slow.py"]
    assert "store.py" in [report.files[0].path for report in reports]


def test_data_is_followed_through_a_function_with_many_variables():
    copies = "".join(f"    v{number + 1} = v{number}\n" for number in range(120))
    views = f"from flask import request\ndef show():\n    v0 = request.args['q']\n{copies}    cursor.execute(v120)\n"
    assert list(traced({"views.py": views})) == ["views.py:124"]


def test_a_file_that_kills_the_engine_costs_only_itself(monkeypatch, tmp_path):
    fragile = tmp_path / "engine"
    fragile.write_text(f'#!/bin/sh\ngrep -q fatal.py "$4" && kill -SEGV $$\nexec "{engine.find_engine()}" "$@"\n')
    fragile.chmod(0o700)
    monkeypatch.setattr(engine, "find_engine", lambda deadline: fragile)
    files, built, _ = LANGUAGES["python"]
    monkeypatch.setenv("THESPIDER_CACHE", str(tmp_path))
    reports, unread = run(with_query(files, built) | {"fatal.py": "x = 1\n"})
    assert unread == {"fatal.py": "the engine crashed on it"}
    assert [report.files[0].path for report in reports] == ["store.py"]


def test_a_damaged_engine_says_how_to_mend_it(scan, monkeypatch, tmp_path):
    damaged = tmp_path / "engine" / "semgrep-core"
    damaged.parent.mkdir()
    damaged.write_text("#!/bin/sh\necho a library is missing >&2; exit 127\n")
    damaged.chmod(0o700)
    monkeypatch.setattr(engine, "find_engine", lambda deadline: damaged)
    monkeypatch.setenv("THESPIDER_CACHE", str(tmp_path))
    outcome = scan("sast", {"app.py": "x = 1\n"})
    assert (outcome.failure, outcome.reviewed) == ("crashed", [])
    assert f"delete {damaged.parent}" in outcome.message and "a library is missing" in outcome.message


def test_html_is_reported_where_it_is_built_and_not_again_where_it_is_sent():
    views = """
        def show(request):
            page = ""
            if request.GET:
                page += "<p>" + request.GET["name"] + "</p>"
            return HttpResponse(page)
    """
    assert list(traced({"views.py": views}, "CWE-79")) == ["views.py:4"]


def test_a_file_name_that_is_handed_on_is_one_flaw_however_often_it_is_used():
    files = {
        "views.py": "from flask import request\nimport disk\ndef show():\n    disk.take(request.args['name'])\n",
        "disk.py": "import os\ndef take(name):\n    open(name)\n    os.remove(name)\n",
    }
    assert [report.cwes for report in run(files)[0]] == [["CWE-22"]]


def test_a_value_of_unknown_origin_is_reported_except_in_tooling():
    reports, _ = run({"store.py": STORE, "shop/migrations/store.py": STORE})
    assert [(report.files[0].path, report.severity) for report in reports] == [("store.py", "medium")]


def test_signs_of_one_decision_share_a_fingerprint_and_a_suppressed_one_hides_no_other():
    accounts = """
        def add(password):
            User(password=password)  # thespider: ignore[python.plaintext-password]

            User(password=password)
            user.password = password
    """
    reports, _ = run({"accounts.py": accounts})
    assert [(report.files[0].line, bool(report.suppression)) for report in reports] == [
        (2, True),
        (4, False),
        (5, False),
    ]
    assert reports[1].tool_fingerprint == reports[2].tool_fingerprint is not None


@pytest.mark.parametrize(("segment", "severity"), [("<name>", "medium"), ("<path:name>", "high")])
def test_a_path_from_one_segment_of_the_url_is_rated_lower(segment, severity):
    app = "from flask import Flask\napp = Flask(__name__)\n"
    reports, _ = run({"app.py": f"{app}@app.get('/files/{segment}')\ndef show(name):\n    open(name)\n"})
    assert [report.severity for report in reports] == [severity]


def test_a_wrapper_that_cleans_data_for_one_rule_is_still_a_source_for_the_others():
    views = """
        import html
        from flask import request
        from markupsafe import Markup
        def read_name():
            return html.escape(request.args["name"])
        def show():
            cursor.execute("SELECT * FROM notes WHERE id = " + read_name())
            return Markup("<p>" + read_name() + "</p>")
    """
    reports, _ = run({"views.py": views})
    assert [(report.cwes, report.files[0].line) for report in reports] == [(["CWE-89"], 7)]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        (
            "a.py",
            'def one(a):\n    """Gone."""\n    gone(a)\nclass B:\n    def two(self): gone()\ndef c():\n    kept()\n',
        ),
        ("a.ts", "const one = () => { gone(); };\nconst two = () => ({ a: 1 });\nfunction c() { kept(); }\n"),
        ("a.go", "package a\nfunc one() int {\n\treturn gone()\n}\nfunc c() { kept() }\n"),
        ("A.java", "class A { A() { gone(); } void one() { gone(); } void c() { kept(); } }\n"),
        ("a.php", "<?php\nfunction one() { ?> gone <?php gone(); }\nfunction c() { kept(); }\n"),
        ("a.rb", "def one\n  run <<~SQL\n    gone\n  SQL\nend\ndef two = 1\ndef c\n  kept\nend\n"),
        ("A.cs", "class A { void One() { gone(); } int Two() => 1; void C() { kept(); } }\n"),
    ],
)
def test_an_excerpt_parses_and_has_only_the_function_in_question_at_its_old_place(path, code):
    others = list_other_functions(read_file(path, code.encode()), [code.index("kept")])
    excerpt = empty_functions(path, code.encode(), others).decode()
    assert "gone" not in excerpt.lower()
    assert excerpt.index("kept") == code.index("kept")
    assert excerpt.count("\n") == code.count("\n")
    assert not read_file(path, excerpt.encode()).has_errors


def test_a_script_that_is_one_function_around_hundreds_is_read_to_its_end():
    steps = " ".join(f"if (rows[{number}]) {{ total = total + rows[{number}]; }}" for number in range(6))
    helper = f"(rows) => {{ let total = rows.a; for (const row of rows) {{ {steps} }} return db.query(total); }};\n"
    helpers = "".join(f"  api.sum{number} = {helper}" for number in range(300))
    handler = "  app.get('/', (req, res) => { pool.query('SELECT ' + req.query.n); });\n"
    assert list(traced({"app.js": f"module.exports = function (app, api) {{\n{helpers}{handler}}};\n"})) == [
        "app.js:302"
    ]


@pytest.mark.parametrize(("comment", "is_suppressed"), [("noqa: S608", True), ("noqa: S602", False), ("noqa", False)])
def test_ruffs_comment_for_the_same_weakness_suppresses_a_flow(comment, is_suppressed):
    files, built, _ = LANGUAGES["python"]
    files = with_query(files, built)
    [report], _ = run(files | {"store.py": f"{files['store.py'].rstrip()}  # {comment}\n"})
    assert bool(report.suppression) == is_suppressed


QUERIES = {
    "py": "from flask import request\ndef show():\n    cursor.execute(request.args['q'])\n",
    "ts": "app.get('/', (req, res) => {\n  const q = req.query.q;\n  db.query(q);\n});\n",
}


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        ("py", 'match event:\n    case {"kind": 1, **rest}: pass\n    case {**rest}: pass\n'),
        ("py", "match event:\n    case {Field.KIND: 1}: pass\n"),
        ("ts", 'export type * from "./types";\n'),
        ("ts", "interface Box<in out T, out U extends object> {}\n"),
        ("tsx", 'const font = <link href="/fonts?family=Inter&display=swap" />;\n'),
    ],
)
def test_valid_code_that_the_engine_cannot_parse_is_reviewed(suffix, code):
    assert list(traced({f"app.{suffix}": QUERIES[suffix[:2]] + code})) == [f"app.{suffix}:3"]
