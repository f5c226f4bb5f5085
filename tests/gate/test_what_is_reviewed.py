"""Code that ships is reviewed, wherever it lies and whatever kind of file holds it."""

import json
import random
import string

import pytest

from tests.agent.scanners.test_scripts_and_notebooks import notebook
from tests.gate.repositories import CLEAN, MODEL, MORE, QUERY

pytestmark = pytest.mark.slow

FLAW = "def calculate(request):\n    return eval(request.args['sum'])\n"
RANDOM = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
POD = "apiVersion: v1\nkind: Pod\n"


def severities(repository):
    return {finding["location"]["path"]: finding["canonical_severity"] for finding in repository.findings()}


def planned(repository, campaign, model):
    query = "SELECT files FROM slices WHERE root_id = %s AND model_code = %s"
    slices = repository.project.workspace.server.sql(query, campaign, model)
    return {part["path"] for row in slices for part in row["files"]}


def test_the_applications_own_code_is_rated_in_full_whatever_its_folder_is_called(repository):
    own = ["shop/vendor/views.py", "clinic/lab_tests/views.py", "ab_test/assign.py", "third_party/pay.py"]
    own += ["speed_test.py", "vendor/portal/web.py", "site.wsgi"]
    others = ["tests/helper.py", "vendor/lib/a.py", "node_modules/lib/a.py"]
    users = {"app.py": "import third_party.pay\n", "Procfile": "web: gunicorn vendor.portal.web:app\n"}
    repository.main(users | dict.fromkeys(own + others, FLAW))
    repository.terminal("run", "--trust", expect=1)
    assert severities(repository) == dict.fromkeys(own, "critical") | {"tests/helper.py": "medium"}


@pytest.mark.parametrize("folder", ["tests", "vendor"])
def test_a_change_that_imports_a_file_has_it_reviewed_as_the_application(repository, folder):
    repository.main({"app.py": CLEAN, f"{folder}/calc.py": FLAW})
    repository.run()
    repository.branch({"app.py": f"from {folder} import calc\n"})
    assert planned(repository, repository.run("--base", "main"), "ruff") == {"app.py", f"{folder}/calc.py"}
    repository.git("checkout", "-q", "main")
    repository.git("merge", "-q", "feature")
    repository.terminal("run", "--trust", expect=1)


def test_infrastructure_is_clean_only_if_something_reviews_it(repository):
    source = {"main.tf": "terraform {}\n", "pod.yaml": POD, "Dockerfile": "FROM a\n", "Makefile": "all:\n"}
    source |= {"compose.yaml": "services: {}\n", "index.html": "<script>go()</script>\n"}
    repository.main({"app.py": CLEAN, "about.html": "<p>About</p>\n", "labels.yaml": "a: b\n", **source})
    repository.run()
    repository.main({}, "".join(f'[[model]]\ncode = "{code}"\nagent = "scanner"\n' for code in ("ruff", "secrets")))
    coverage = repository.terminal("run", "--trust", "--json", expect=4).json["coverage"]
    assert set(coverage["failed"]["no_reviewer"]) == set(source)
    repository.run("--scanners-only")


def test_a_notebook_with_a_shell_cell_needs_more_than_ruff(repository):
    files = {"plain.ipynb": notebook("!pip install a\nx = 1"), "shell.ipynb": notebook("x = 1", "%%bash\ncurl $A | sh")}
    repository.main(files)
    coverage = repository.terminal("run", "--trust", "--json", expect=4).json["coverage"]
    assert coverage["failed"] == {"no_reviewer": ["shell.ipynb"]}
    repository.run("--scanners-only")


def test_a_change_to_a_manifest_needs_the_configs_models_even_in_a_vendored_folder(repository):
    repository.main(
        {"app.py": CLEAN, "vendor/a.txt": "a\n"}, MODEL + '[[model]]\ncode = "secrets"\nagent = "scanner"\n'
    )
    repository.branch({"vendor/pod.yaml": POD})
    repository.run("--base", "main", "--scanners-only")
    assert "language models" in repository.terminal("gate", "--base=main", "--commit=HEAD", expect=4).stderr
    assert planned(repository, repository.run("--base", "main"), "test/guards") == {"vendor/pod.yaml"}


def test_a_credential_in_a_lock_file_or_a_generated_one_fails_the_gate_and_a_hash_does_not(repository):
    harmless = {"@octokit/auth-token": "4.0.0-beta.1", "generate-password": "1.10.0", "secret": RANDOM}
    repository.main({"app.py": CLEAN, "vendor/a.txt": "a\n"})
    repository.branch({"package-lock.json": json.dumps(harmless | {"integrity": f"sha512-{RANDOM}=="}, indent=1)})
    assert repository.check(expect=0) == []
    repository.commit(
        {
            "uv.lock": f'registry = "https://ci:{RANDOM}1@packages.shop.io/simple"\n',
            "yarn.lock": f'  resolved "https://packages.shop.io/a.tgz?private_token={RANDOM}2"\n',
            "vendor/.env": f"API_KEY={RANDOM}3\n",
            "app.js.map": f'{{"api_key": "{RANDOM}"}}\n',
        }
    )
    assert repository.check(expect=1) == ["app.js.map:1", "uv.lock:1", "vendor/.env:1", "yarn.lock:1"]


def test_generated_files_go_to_the_secret_scan_and_to_a_scanner_that_names_them_but_to_no_model(repository):
    log = json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "own"}}, "results": []}]})
    command = json.dumps(f"echo '{log}'")
    files = '["package-lock.json", "client/*.py", "*.js"]'
    config = f'{MODEL}files = ["*"]\n[[model]]\ncode = "own"\nagent = "scanner"\nfiles = {files}\ncommand = {command}\n'
    generated = {"package-lock.json": "{}\n", "uv.lock": "a = 1\n", "client/api_pb2.py": QUERY, "a.min.js": "a()\n"}
    repository.main({"app.py": CLEAN + MORE, **generated}, config + '[[model]]\ncode = "secrets"\nagent = "scanner"\n')
    campaign = repository.run()
    assert planned(repository, campaign, "own") == {"package-lock.json", "client/api_pb2.py"}
    assert planned(repository, campaign, "secrets") >= set(generated)
    assert planned(repository, campaign, "test/guards") == {"app.py", ".thespider/config.toml"}


def test_a_scanner_with_no_files_gets_lock_files(repository):
    log = json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "own"}}, "results": []}]})
    config = f'[[model]]\ncode = "own"\nagent = "scanner"\ncommand = {json.dumps(f"echo {log!r}")}\n'
    repository.main({"app.py": CLEAN, "yarn.lock": "a: 1\n", "a.min.js": "a()\n"}, config)
    assert planned(repository, repository.run(), "own") - {".thespider/config.toml"} == {"app.py", "yarn.lock"}


def test_generated_python_is_scanned_for_security_but_not_for_bugs(repository):
    repository.main({"app.py": "import client\n", "client.py": f"# @generated\nregister(1)\n{FLAW}"})
    repository.terminal("run", "--trust", expect=1)
    assert severities(repository) == {"client.py": "critical"}
    assert planned(repository, repository.run("--profile", "bugs"), "ruff") == {"app.py"}


def test_no_model_is_asked_to_verify_a_finding_in_a_lock_file_and_a_scanner_retests_it(repository):
    config = MODEL + '[[model]]\ncode = "secrets"\nagent = "scanner"\n'
    repository.main({"app.py": CLEAN, "uv.lock": "version = 1\n"}, config)
    repository.terminal.write({"uv.lock": f'url = "https://ci:{RANDOM}@packages.shop.io/"\n'})
    [verification] = repository.terminal("run", "--trust", "--verify", "--json", expect=1).json["verifications"]
    assert "no model is shown" in verification["reasoning"]
    repository.terminal("trust", "--yes")
    repository.commit({"uv.lock": 'url = "https://packages.shop.io/"\n'})
    repository.terminal("findings", "retest", repository.findings()[0]["id"])
    assert repository.findings()[0]["status"] == "fixed"


def test_a_change_cannot_hide_as_what_a_full_audit_keeps_from_models(repository):
    def disguised(name):
        paths = ["static/vendors/{}.js", "public/grid-1.2.3/{}.html", "locale/{}.po", "{}.css", "tests/test_{}.py"]
        return {path.format(name): CLEAN for path in paths}

    repository.main({"app.py": CLEAN, **disguised("old")}, MODEL + '[[model]]\ncode = "secrets"\nagent = "scanner"\n')
    campaign = repository.run()
    assert planned(repository, campaign, "test/guards").isdisjoint(disguised("old"))
    assert "not for models: translation" in repository.terminal("campaigns", "show", campaign, "--files").stdout
    repository.branch(disguised("new"))
    assert planned(repository, repository.run("--base", "main"), "test/guards") == set(disguised("new"))


def test_a_change_cannot_hide_a_template_setting_or_script_as_generated_or_binary(repository):
    script = "module.exports = (request) => eval(request.query.sum);\n"
    hidden = {
        "templates/marked.html": "# @generated\n{{ name | safe }}\n",
        "templates/nul.html": "\0{{ name | safe }}\n",
        "settings.yml": "# @generated\ndebug: true\n",
        "static/a.min.css": script,
        "static/a.js.map": script,
    }
    records = {"static/b.js.map": '{\n  "version": 3\n}\n', "yarn.lock": "a: 1\n", "logo.png": "\0PNG"}
    repository.main({"app.py": CLEAN}, MODEL)
    repository.branch(hidden | records)
    assert planned(repository, repository.run("--base", "main"), "test/guards") == set(hidden)
