"""What is kept from models as not the application's own code."""

import pytest

from thespider.agent.snapshot.own_code import find_foreign_kind

SCRIPT = "show(page);\n" * 400
RECORDS = "[" + '{"name": "Aachen", "people": 250000},\n' * 600 + "{}]"
ROWS = "INSERT INTO towns VALUES (1, 'Aachen');\n"
SAMPLES = [
    ("static/js/carousel.js", "/*! Carousel v2.3.1 | MIT */\n" + SCRIPT, "copied library"),
    ("static/js/loader.js", ("a(b);" * 100 + "\n") * 10, "copied library"),
    ("public/js/tinymce/plugins/link/plugin.js", "add(link);\n", "copied library"),
    ("Shop/wwwroot/lib/grid/grid.js", "add(grid);\n", "copied library"),
    ("static/grid-1.2.3/grid.js", "add(grid);\n", "copied library"),
    ("static/js/shop.js", SCRIPT, None),
    ("static/js/chart/sales.js", SCRIPT, None),
    ("public/vendor/orders.js", "find(req.query.name);\n", None),
    ("public/tinymce/upload.php", "<?php save($_FILES);", None),
    ("static/site.css", "p { margin: 0 }", "asset"),
    ("static/fonts/icons.svg", '<svg><font><glyph d="M0 0"/></font></svg>', "asset"),
    ("static/logo.svg", '<svg onload="go()"/>', None),
    ("templates/theme.css", "p { color: {{ colour }} }", None),
    ("locale/de/LC_MESSAGES/django.po", 'msgid "Yes"', "translation"),
    ("public/intl/messages/pt-BR.json", '{"yes": "Sim"}', "translation"),
    ("config/locales/devise.en.yml", "en:\n  yes: Yes\n", "translation"),
    ("src/main/resources/messages_zh_CN.properties", "yes=Shi", "translation"),
    ("Shop/Texts.de.resx", "<root/>", "translation"),
    ("res/values-fr/strings.xml", "<resources/>", "translation"),
    ("lang/de/auth.php", "<?php // Texts (German)\nreturn array('failed' => 'It\\'s (not) so');", "translation"),
    ("lang/de/auth.php", "<?php return ['failed' => system('id')];", None),
    ("lang/de/auth.php", "<?php include $page;", None),
    ("src/i18n/index.js", "export default {};", None),
    ("src/i18n/api.json", "{}", None),
    ("config/de.yml", "debug: true", None),
    ("README.md", "# Shop", "prose"),
    ("LICENSE", "Permission is granted", "prose"),
    ("docs/guide.html", "<p>Start here</p>", "prose"),
    ("docs/search.html", "<p>{{ query|safe }}</p>", None),
    ("docs/conf.py", "project = 'Shop'", None),
    ("templates/welcome.md", "Hello {{ name }}", None),
    ("prompts/support.md", "You answer customers.", None),
    ("bin/changelog", "#!/bin/sh\ngit log", None),
    ("common-words.txt", "letmein\n" * 1000, "data"),
    ("towns.csv", "name\nAachen\n", "data"),
    ("data/towns.json", RECORDS, "data"),
    ("towns.json", RECORDS * 4, "data"),
    ("backup.sql", ROWS * 2000, "data"),
    ("seed.sql", ROWS * 100, None),
    ("schema.sql", "CREATE TABLE towns (\n  name text\n);\n" * 3000, None),
    ("data/users.json", '[{"name": "admin"}]', None),
    ("appsettings.json", RECORDS * 4, None),
    ("public/shop.json", '{\n  "openapi": "3.1.0", "paths": ' + RECORDS + "}", None),
    ("requirements.txt", "flask\n" * 1000, None),
    ("docs/requirements.txt", "sphinx\n", None),
    ("config/towns.json", RECORDS * 4, None),
    ("packages/maps/towns.json", RECORDS * 4, "data"),
    ("static/jquery.min.map", '{"version":3,"sources":[]}', "asset"),
    ("nginx/redirects.map", "/old /new;", None),
    ("i18n/de.js", "document.body.innerHTML = location.hash;", None),
    ("robots.txt", "Disallow: /admin", None),
    (".env", "DEBUG=1\n" * 1000, None),
    ("views/page.html", "<p>Hello</p>", None),
]


@pytest.mark.parametrize(("path", "text", "kind"), SAMPLES, ids=[path for path, _, _ in SAMPLES])
def test_a_file_is_foreign_only_on_evidence(path, text, kind):
    assert find_foreign_kind(path, text.encode()) == kind
