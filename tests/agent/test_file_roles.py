"""Which files are the application, its tests or its dependencies, and which are source."""

import tempfile
from pathlib import Path

import pytest

from tests.support.terminal import Terminal
from thespider.agent.snapshot.file_roles import FileRoles, is_library
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.skip_rules import content_skip_reason
from thespider.agent.source.languages import is_source

CODE = "x = 1\n"
A_TEST = "import pytest\n"


@pytest.fixture(params=["folder", "commit"])
def roles(request, tmp_path):
    """Gives the role of each of those files, or the reason why it is skipped."""
    user = Terminal(tmp_path / "checkout", tmp_path / "home")

    def of(files, links=()):
        user.write(files)
        for link, target in links:
            (user.folder / link).symlink_to(target)
        commit = user.commit() if request.param == "commit" else None
        snapshot = Scope.of(user.folder, user.folder, ()).freeze(commit, Path(tempfile.mkdtemp(dir=user.home)))
        kept = {path: "test" if file.test else "ships" for path, file in snapshot.files.items()}
        return {path: kept.get(path) or snapshot.skip_reason(path) for path in files}

    return of


@pytest.mark.parametrize(
    ("importer", "text", "imported"),
    [
        ("app.py", "from vendor.views import page\n", "vendor/views.py"),
        ("app.py", "import os, third_party.pay.client as client\n", "third_party/pay/client.py"),
        ("app.py", "\ufeffimport vendor.views\r\n", "vendor/views.py"),
        ("app.py", "def main():\r    from tests import calc\r", "tests/calc.py"),
        ("app.py", "from . import (\n    models,  # first\n    ab_test,\n)\n", "ab_test.py"),
        ("clinic/web/urls.py", "from ..test_results import show\n", "clinic/test_results.py"),
        ("site/urls.py", "include('fixtures.urls')\n", "fixtures/urls.py"),
        ("app.py", "sys.path.insert(0, 'vendor')\nimport calc\n", "vendor/calc.py"),
        ("serve", "#!/usr/bin/env python3\nimport spec.rules\n", "spec/rules.py"),
        ("src/app.ts", 'import {\n  a,\n} from "../vendor/pay/index.js";\n', "vendor/pay/index.ts"),
        ("app.js", "const calc = require('./tests')\n", "tests/index.js"),
        ("web/app.vue", "const page = () => import('@/vendor/page')\n", "vendor/page.ts"),
        ("app.js", "import users from './fixtures/users.json'\n", "fixtures/users.json"),
        ("cmd/main.go", 'package main\nimport (\n\tp "example.com/a/shop/e2e/probe"\n)\n', "e2e/probe/run.go"),
        ("app.rb", "require_relative 'vendor/orders'\n", "vendor/orders.rb"),
        ("index.php", "<?php require_once __DIR__ . '/vendor/login.php';\n", "vendor/login.php"),
        ("src/main.c", '#include "third_party/parse/parse.h"\n', "third_party/parse/parse.h"),
        ("src/main.rs", "pub mod ab_test;\n", "src/ab_test.rs"),
        ("App.java", "import com.shop.thirdparty.Pay;\n", "third_party/java/com/shop/thirdparty/Pay.java"),
        ("run.sh", 'source "$(dirname "$0")/tests/lib.sh"\n', "tests/lib.sh"),
        ("main.tf", 'module "net" {\n  source = "./vendor/net"\n}\n', "vendor/net/main.tf"),
    ],
)
def test_what_the_application_imports_is_the_application(roles, importer, text, imported):
    assert roles({importer: CODE, imported: A_TEST})[imported] in ("test", "vendored")
    assert roles({importer: text, imported: A_TEST})[imported] == "ships"


@pytest.mark.parametrize(
    ("launcher", "text", "path", "role"),
    [
        ("Procfile", "web: gunicorn vendor.portal:app\n", "vendor/portal.py", "ships"),
        ("Dockerfile", 'CMD ["python", \\\n  "/srv/vendor/portal.py"]\n', "vendor/portal.py", "ships"),
        ("shop.service", "ExecStart=/usr/bin/python -m e2e.probe\n", "e2e/probe.py", "ships"),
        ("compose.yaml", "services:\n  a:\n    command: node specs/serve.js\n", "specs/serve.js", "ships"),
        ("pyproject.toml", '[project.scripts]\nx = "third_party.cli:main"\n', "third_party/cli.py", "ships"),
        ("package.json", '{"main": "./vendor/index.js"}', "vendor/index.js", "ships"),
        ("package.json", '{"scripts": {"test": "node test/all.js"}}', "test/all.js", "test"),
        ("Dockerfile.ci", "COPY tests/a.py /\nCMD pytest tests/a.py\n", "tests/a.py", "test"),
        ("Dockerfile.ci", 'CMD ["npm", "test"]\n', "test/index.js", "test"),
    ],
)
def test_what_a_deployment_starts_is_the_application(roles, launcher, text, path, role):
    assert roles({launcher: text, path: CODE})[path] == role


def test_a_files_name_alone_makes_no_test(roles):
    expected = {
        "speed_test.py": (CODE, "ships"),
        "functions/test_results.py": (CODE, "ships"),
        "app/models/product_spec.rb": (CODE, "ships"),
        "www/test.php": (CODE, "ships"),
        "lab/blood_tests/views.py": (CODE, "ships"),
        "lab/blood_tests/test_views.py": ("def test_a(): ...\n", "test"),
        "shop/test_pay.py": ("assert pay(1)\n", "test"),
        "shop/conftest.py": (CODE, "test"),
        "shop/pay_spec.rb": ("describe 'pay' do\nend\n", "test"),
        "shop/pay_test.go": (CODE, "test"),
        "shop/pay.spec.ts": (CODE, "test"),
        "tests/test_empty.py": (CODE, "test"),
    }
    found = roles({path: text for path, (text, _) in expected.items()})
    assert found == {path: role for path, (_, role) in expected.items()}


@pytest.mark.parametrize(
    ("comment", "is_generated"),
    [
        ("// Code generated by stringer; DO NOT EDIT.", True),
        ("# Generated by the protocol buffer compiler.  DO NOT EDIT!", True),
        ("/* WARNING: This file was auto-generated. Do not modify it. */", True),
        ("# --- AUTOGENERATED FILE, DO NOT EDIT ---", True),
        (" * @generated", True),
        ("# Session tokens are generated here. Do not modify their length.", False),
        ("// Checks the generated password; do not edit without a review", False),
    ],
)
def test_only_a_comment_about_the_file_marks_it_as_generated(comment, is_generated):
    assert (content_skip_reason("a.py", f"{comment}\n{CODE}".encode()) == "generated") is is_generated


@pytest.mark.parametrize(
    "path",
    [
        "shop/vendor/views.py",
        "app/controllers/vendor/orders_controller.rb",
        "src/main/java/com/shop/thirdparty/Webhook.java",
        "clinic/lab_tests/views.py",
        "ab_test/assign.py",
        "league/fixtures/views.py",
        "app/api/test/route.ts",
        "deploy/env/main.tf",
        ".github/workflows/test.yml",
    ],
)
def test_a_folders_name_alone_decides_nothing(roles, path):
    beside = f"{path.rpartition('/')[0]}/tests.py"
    assert roles({path: "def test_results(request): ...\n", beside: A_TEST})[path] == "ships"


@pytest.mark.parametrize(
    ("mark", "path"),
    [
        ("node_modules/lib/package.json", "node_modules/lib/calc.py"),
        ("vendor/modules.txt", "vendor/lib/calc.py"),
        ("vendor/composer/installed.json", "vendor/lib/calc.py"),
        ("vendor/lib/.cargo-checksum.json", "vendor/lib/calc.py"),
        ("shop/_vendor/vendor.txt", "shop/_vendor/lib/calc.py"),
        ("shop/vendor/lib-1.0.dist-info/RECORD", "shop/vendor/lib/calc.py"),
        ("env/pyvenv.cfg", "env/bin/calc.py"),
    ],
)
def test_what_a_package_manager_installed_is_skipped_although_it_is_imported(roles, mark, path):
    module = path.removesuffix(".py").replace("/", ".")
    assert roles({"app.py": f"import {module}\n", mark: CODE, path: CODE})[path] == "vendored"


def test_real_tests_and_dependencies_stay_what_they_are(roles):
    expected = {
        "app.py": ("from django.test import Client\nimport helpers, vendor.used.core\n", "ships"),
        "src/lib.rs": ("#[cfg(test)]\nmod tests;\n", "ships"),
        "src/tests.rs": (CODE, "test"),
        "vendor/used/core.py": ("from vendor.needed import x\n", "ships"),
        "vendor/used/plugin.py": (CODE, "ships"),
        "vendor/used/tests/check.py": (CODE, "vendored"),
        "vendor/needed/__init__.py": (CODE, "ships"),
        "vendor/unused/core.py": (CODE, "vendored"),
        "shop/third_party/lib/LICENSE": (CODE, "vendored"),
        "shop/third_party/lib/core.py": (CODE, "vendored"),
        "shop/static/vendor/chart.min.js": (CODE, "vendored"),
        "services/api/go.mod": (CODE, "ships"),
        "services/api/vendor/lib/a.go": (CODE, "vendored"),
        "test/__init__.py": (CODE, "test"),
        "tests/helpers.py": ("import vendor.unused.core\n", "test"),
        "integration_tests/test_pay.py": ("def test_pay(): ...\n", "test"),
        "integration_tests/helpers.py": (CODE, "test"),
        "shop/tests/cases.py": (A_TEST, "test"),
        "shop/fixtures/users.json": (CODE, "test"),
        "parser/testdata/bad.go": (CODE, "test"),
        "server/test/factories.ts": (CODE, "test"),
        "server/user.test.ts": ("import { user } from './test/factories'\n", "test"),
    }
    found = roles({path: text for path, (text, _) in expected.items()})
    assert found == {path: role for path, (_, role) in expected.items()}


def test_an_imported_folder_that_also_holds_tests_ships_without_them(roles):
    files = {"urls.py": "import lab_tests.views\n", "lab_tests/test_views.py": A_TEST}
    found = roles(files | {"lab_tests/views.py": CODE, "lab_tests/admin.py": CODE})
    assert [path for path, role in found.items() if role == "test"] == ["lab_tests/test_views.py"]


def test_a_very_deep_folder_is_placed_too():
    path = "a/" * 1400 + "tests/test_b.py"
    assert FileRoles([path], "", "").find_tests(lambda path: b"") == {path}


def test_source_that_the_application_links_to_ships(roles):
    files = {"tests/calc.py": CODE, "tests/plugins/a.py": CODE, "tests/other.py": CODE}
    found = roles(files, links=[("calc.py", "tests/calc.py"), ("plugins", "tests/plugins")])
    assert list(found.values()) == ["ships", "ships", "test"]


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("infra/main.tf", "", True),
        ("Dockerfile.prod", "", True),
        ("api.dockerfile", "", True),
        ("docker-compose.override.yml", "", True),
        ("Makefile", "", True),
        (".gitlab-ci.yml", "", True),
        ("pod.yaml", "\ufeffapiVersion: v1\r\nkind: Pod\r\n", True),
        ("web.yml", "# The site\n---\nkind: Deployment\napiVersion: 'apps/v1'\n", True),
        ("pod.json", '{"kind": "Pod", "apiVersion": "v1"}', True),
        ("stack.yml", "services:\n  web:\n    image: web\n", True),
        ("stack.json", '{"Resources": {"a": {"Type": "AWS::S3::Bucket"}}}', True),
        ("site.yml", "- name: Web\n  hosts: all\n  tasks: []\n", True),
        ("site.yml", "- hosts: all\n  pre_tasks: []\n", True),
        ("roles/web/tasks/main.yml", "", True),
        ("all.yaml", "kind: List\nitems:\n  - apiVersion: v1\n", True),
        ("ci/build.gitlab-ci.yml", "", True),
        ("crontab", "", True),
        ("views/page.haml", "", True),
        ("login.inc", "<?php echo $a;", True),
        ("index.html", "<p><SCRIPT>go()</SCRIPT>", True),
        ("index.html", '<img src="a"\n  onerror="go()">', True),
        ("page.j2", '<a href="javascript:go()">', True),
        ("index.html", '<p>Put online = "yes"</p><script type="application/ld+json">{}</script>', False),
        ("settings.yml", "services:\n  - mail\nkind: small\n", False),
        ("Dockerfile.md", "", False),
        ("package.json", '{"name": "a"}', False),
    ],
)
def test_whatever_runs_or_defines_infrastructure_is_source(path, content, expected):
    assert is_source(path, content.encode()) is expected


SCRIPT = "show(page);\n" * 400
BANNER = "/*! Carousel v2.3.1 | (c) Its authors | MIT */\n"


@pytest.mark.parametrize(
    ("path", "text", "is_copied"),
    [
        ("static/js/carousel.js", BANNER + SCRIPT, True),
        ("public/carousel.js", "// Carousel 2.3.1\n// Licensed under the GPL\n" + SCRIPT, True),
        ("public/jquery-3.7.1.slim.js", SCRIPT * 10, True),
        ("static/swagger-ui-bundle.js", "/*! See the LICENSE file */" + SCRIPT, True),
        ("static/main.js", "(() => { // webpackBootstrap\n" + SCRIPT, True),
        ("static/page.js", "(self.webpackChunkshop ||= []).push(\n" + SCRIPT, True),
        ("resources/js/router.js", 'import(/* webpackChunkName: "cart" */ "./Cart.vue");\n' + SCRIPT, False),
        ("assets/bootstrap.js", SCRIPT, False),
        ("static/js/shop.js", SCRIPT * 10, False),
        ("static/js/shop.js", "/* Copyright 2024. Apache License, Version 2.0 */\n" + SCRIPT, False),
        ("static/js/shop.js", "/* Copyright 2024. It calls 127.0.0.1 */\n" + SCRIPT, False),
        ("static/js/shop.js", SCRIPT + BANNER, False),
        ("routes/shop.js", BANNER + SCRIPT, False),
        ("lib/shop.js", BANNER + SCRIPT + "find(req.body.name);\n", False),
    ],
)
def test_a_copied_library_is_known_by_more_than_its_name_or_licence(path, text, is_copied):
    assert is_library(path, text.encode()) is is_copied


def test_a_dotnet_project_is_tests_if_it_has_a_test_or_a_test_framework(roles):
    files = {
        "Shop.Tests/Orders/CartFacts.cs": "class CartFacts {\n  [Fact]\n  void Adds() {}\n}\n",
        "Shop.Tests/Builders.cs": "class Builders {}\n",
        "src/Shop.UnitTests/Shop.UnitTests.csproj": '<PackageReference Include="Microsoft.NET.Test.Sdk" />\n',
        "src/Shop.UnitTests/Clock.cs": "class Clock {}\n",
        "Clinic.BloodTests/ResultsController.cs": "class ResultsController {}\n",
        "Clinic/Views/Tests/Index.cshtml": "<p>@Model.Name</p>\n",
    }
    assert roles(files) == {path: "ships" if "Clinic" in path else "test" for path in files}


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("bin/rake", "#!/usr/bin/env ruby\n\n#\n# This file was generated by Bundler.\n#\nload 'rake'\n", "generated"),
        ("bin/setup", "#!/usr/bin/env ruby\n# Checks what was generated by Bundler.\n", None),
        ("public/plugins/grid-5.17.0/demo/index.html", "<script>show()</script>", "generated"),
        ("public/plugins/grid.js-5.17.0/build/grid.mjs", "show();", "generated"),
        ("public/plugins/grid-5.17.0/upload.php", "<?php save();", None),
        ("public/plugins/grid-5.17.0/serve.js", "require('express');", None),
        ("shop-1.2.3/public/shop.js", "show();", None),
        ("Migrations/First.Designer.cs", "\ufeff// <auto-generated />\nclass First {}\n", "generated"),
    ],
)
def test_binstubs_designer_files_and_a_librarys_release_are_generated(path, text, reason):
    assert content_skip_reason(path, text.encode()) == reason
