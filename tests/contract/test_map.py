"""`thespider map`, for a user with no server, login or config."""

import pytest

from tests.support.documents import document
from tests.support.terminal import Terminal

FILES = {
    "app.js": """const app = require("express")();
app.get("/", (req, res) => res.render("home"));
app.use("/api", require("./api/notes"));
""",
    "api/notes.js": """const router = require("express").Router();
router.post("/notes", requireLogin, function add(req, res) {});
module.exports = router;
""",
    "views/home.ejs": "<h1>Shop</h1>\n",
    "tests/app.test.js": 'require("express")().get("/only-in-tests", (req, res) => {});\n',
}


@pytest.fixture
def user(tmp_path):
    return Terminal(tmp_path / "shop", tmp_path / "home")


@pytest.mark.parametrize("has_git", [True, False])
def test_it_lists_the_routes_and_starts_no_server(user, has_git):
    (user.commit if has_git else user.write)(FILES)
    ran = user("map")
    assert ran.stdout.splitlines() == [
        "METHOD  PATH        HANDLER         GUARDS",
        "GET     /           app.js:2        no guard",
        "POST    /api/notes  api/notes.js:2  requireLogin",
    ]
    assert ran.stderr == "2 routes, 1 with no guard.\n"
    assert not (user.folder / ".thespider").exists()
    assert not list(user.home.rglob("PG_VERSION"))


def test_json_has_each_routes_facts(user):
    user.commit(FILES)
    printed = document(user("map", "--json"))
    home, notes = printed["routes"]
    assert printed["summary"] == {"routes": 2, "unguarded": 1, "unclear": 0}
    assert (home["access"], home["templates"]) == ("unguarded", ["views/home.ejs"])
    assert notes["handler"] == {"name": "add", "path": "api/notes.js", "line": 2}
    assert [(guard["name"], guard["kind"]) for guard in notes["guards"]] == [("requireLogin", "authentication")]


def test_a_subfolder_keeps_the_prefix_that_is_set_outside_it(user):
    user.commit(FILES)
    assert [route["url"] for route in document(user("map", "api", "--json"))["routes"]] == ["/api/notes"]
    assert user("map", cwd=user.folder / "api").stdout.split()[4:] == [
        "POST",
        "/api/notes",
        "notes.js:2",
        "requireLogin",
    ]


@pytest.mark.parametrize("files", [{}, {"tool.py": "print(1)\n"}])
def test_it_says_when_there_are_no_routes(user, files):
    user.write(files)
    ran = user("map")
    assert (ran.stdout, ran.stderr) == ("", "Found no routes of a framework that the map knows.\n")
    assert document(user("map", "--json"))["routes"] == []


def test_a_file_that_does_not_parse_is_named(user):
    user.commit(FILES | {"broken.js": "app.get('/a', ((("})
    assert "Routes may be missing: 1 file did not parse in full, such as broken.js." in user("map").stderr
    assert document(user("map", "--json"))["partly_read"] == ["broken.js"]


def test_a_missing_folder_is_a_bad_argument(user):
    assert "nowhere" in user("map", "nowhere", expect=2).stderr


def test_terminal_escapes_stay_text(user):
    escape = "\x1b[2J\x07\u202e"
    route = f'const app = require("express")();\napp.get("/{escape}", requireRole("{escape}"), (req, res) => 1);\n'
    user.commit({f"a{escape}.js": route, f"b{escape}.js": "((("})
    ran = user("map")
    assert len(ran.stdout.splitlines()) == 2 and "did not parse" in ran.stderr
    assert not set("\x1b\x07\u202e") & set(ran.stdout + ran.stderr)
    assert document(user("map", "--json"))["routes"][0]["url"] == f"/{escape}"


def test_a_guard_above_the_routes_decorator_is_named_and_does_not_count(user):
    user.write({"app.py": 'app = Flask(__name__)\n@login_required\n@app.route("/a")\ndef a(): ...\n'})
    assert "no guard [login_required is misplaced]" in user("map").stdout
    [route] = document(user("map", "--json"))["routes"]
    assert (route["access"], route["guards"], route["misplaced_guards"][0]["line"]) == ("unguarded", [], 2)
