import time

import pytest

from tests.support.frozen import snapshot_of
from thespider.agent.code_map.layout import read_layout
from thespider.agent.source.anchors import Outline
from thespider.agent.tracking.citations import CitationChecker
from thespider.schemas.reports import Citation


def facts(path, text, word):
    outline = Outline(path, text.encode())
    line = next(number for number, line in enumerate(outline.lines, 1) if word in line)
    return outline.anchor(line), outline.symbol(line)


@pytest.mark.parametrize(
    ("path", "before", "after", "symbol"),
    [
        (
            "a.py",
            "class A:\n  def run(self, c):\n    return call('it\\'s' + c, shell = True) # why\n",
            'class A:\n\n    def run(\n        self, c\n    ):\n        return call(\n "it\'s" + c,\n shell=True,\n)\n',
            "A.run",
        ),
        (
            "a.py",
            "def f():\n    q = 'a' + \\\n      shell\n",
            'def f():\r\n    q = (\r\n        "a"\r\n        + shell\r\n    )  # noqa\r\n',
            "f",
        ),
        (
            "a.js",
            "const go = x => {\n  y = /[('\"]/.test(x)\n  exec('ls ' + x, {shell: true})\n}\n",
            'const go = (x) => {\n  y = /[(\'"]/.test(x);\n  exec("ls " + x, {\n    shell: true,\n  });\n};\n',
            "go",
        ),
        (
            "a.ts",
            "app.get('/', (req, res) => {\n  log(1)\n  db.query(shell).then(send)\n})\n",
            'app.get("/", (req, res) => {\n  log(2);\n  db\n    .query(shell)\n    .then(send);\n});\n',
            None,
        ),
        (
            "A.java",
            "class A\n{\n  public void run(String c)\n  {\n    if (c != null)\n    {\n      exec(shell, c);\n}}}\n",
            "class A {\n\tpublic void run(String c) {\n\t\tif (c != null) {\n\t\t\texec(\n\t\t\t\tshell, c);\n}}}\n",
            "A.run",
        ),
        (
            "a.go",
            'func (s *Server) Run(c string) error {\n\texec.Command(shell, "-c", c)\n}\n',
            'func (s *Server) Run(c string) error {\n\texec.Command(\n\t\tshell,\n\t\t"-c", c,\n\t)\n}\n',
            "Run",
        ),
        (
            "a.rs",
            "fn run<'a>(c: &'a str) {\n  new(shell).arg(c);\n}\n",
            "fn run<'a>(c: &'a str) {\n  new(shell)\n .arg(c);\n}",
            "run",
        ),
        ("b.js", "i++\nif (ok) run(shell)\n", "i++;\nif (ok)\n  run(shell);\n", None),
        ("ci.yml", "steps:\n- run: 'shell ${{ x }}'\n", 'steps:\n    - run: "shell ${{x}}"\n', None),
    ],
)
def test_an_anchor_and_its_symbol_survive_a_formatter(path, before, after, symbol):
    assert facts(path, before, "shell") == facts(path, after, "shell")
    assert facts(path, after, "shell")[1] == symbol


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("run(\n  c,\n  shell=True)", "run(\n  c,\n  shell=False)"),
        ("run(f'{c}')", "run('{c}')"),
        ("run(a or b and c)", "run((a or b) and c)"),
        ("run(1)  # key AKIA0123456789ABCDEF", "run(1)  # key"),
        ("run('a # b')", "run('a # c')"),
    ],
)
def test_a_change_of_meaning_changes_the_anchor(before, after):
    assert facts("a.py", before, "run")[0] != facts("a.py", after, "run")[0]


def test_a_row_of_a_long_table_keeps_its_anchor_when_another_row_changes():
    table = "T = {\n" + "".join(f"  'k{number}': {number},\n" for number in range(100)) + "}\n"
    assert facts("a.py", table, "k50") == facts("a.py", table.replace("k7'", "other'"), "k50")
    assert facts("a.py", table, "k50") != facts("a.py", table, "k51")


SOURCE = "import os\n\ndef f(c):\n    os.system(c)\n\ndef g(c):\n    check('it')\n    os.system(c)\n"


@pytest.mark.parametrize(
    ("cited", "expected"),
    [
        ({"line": 4, "quote": "os.system(c)"}, (4, True, "f")),
        ({"line": 7, "quote": "os.system( c )"}, (8, True, "g")),
        ({"line": 900, "quote": 'check("it")'}, (7, True, "g")),
        ({"line": 8, "quote": "def g(c): ... os.system(c)"}, (8, True, "g")),
        ({"quote": "def f(c):\nos.system"}, (3, True, "f")),
        ({"line": 4, "quote": "eval(c)"}, (4, False, "f")),
        ({"line": 900}, (None, False, None)),
        ({}, (None, True, None)),
    ],
)
def test_a_quote_corrects_the_line_and_what_does_not_exist_is_ungrounded(tmp_path, cited, expected):
    citations = CitationChecker(snapshot_of({"src/a.py": SOURCE}, tmp_path), tmp_path, ["src/a.py"], exact=False)
    checked = citations.check(Citation(path="src/a.py", **cited))
    assert (checked.line, checked.grounded, checked.symbol) == expected


def test_a_path_is_resolved_within_the_snapshot_only(tmp_path):
    citations = CitationChecker(snapshot_of({"src/a.py": SOURCE}, tmp_path), tmp_path, ["src/a.py"], exact=False)
    for written in ("./src/a.py", "src\\a.py", f"{tmp_path}/src/a.py", "a.py"):
        assert citations.check(Citation(path=written, line=1)).excerpt.startswith("import os")
    for written in (__file__, "../src/a.py", "b.py"):
        assert citations.check(Citation(path=written, line=1)) == Citation(path=written, line=1, grounded=False)


def test_a_regular_expression_at_the_start_of_a_file_has_the_anchor_that_it_has_further_down():
    code = b"/(/.test(a)\nrun(b)\n"
    assert Outline("a.ts", code).anchor(1) == Outline("a.ts", b"\n" + code).anchor(2)


@pytest.mark.parametrize(
    ("path", "text", "inputs"),
    [
        ("a.py", "a = read()\nb = 1\nc = a + 'x'\nlog(c=2)\nrun(c)", ["c = a + 'x'", "a = read()"]),
        ("a.py", "self.other = 1\nself.c += x\nrun(f'{self.c}')", ["self.c += x"]),
        ("a.py", "with open(p) as f:\n  for key, c in f:\n    run(c)", ["for key, c in f:", "with open(p) as f:"]),
        ("a.py", "def one():\n  c = 1\ndef two():\n  run(c)", []),
        ("a.js", "const b = 1;\nconst { c } = request;\nconst out = run(c);", ["const { c } = request"]),
    ],
)
def test_a_lines_inputs_are_the_statements_that_set_its_variables(path, text, inputs):
    outline = Outline(path, text.encode())
    expected = [Outline(path, code.encode()).joined_code(1) for code in inputs]
    assert outline.inputs(len(outline.lines)) == expected


@pytest.mark.parametrize(
    ("path", "text", "symbol"),
    [
        ("a.py", "class A:\n  def f(é):\n    '''\ndef no():\n'''\n    run(shell)\n", "A.f"),
        ("a.js", "module.exports = {\nup: async function () {\nrun(shell)\n}}", "up"),
        ("a.tsx", "class A {\nsend = async <T,>(é: T) => {\nrun(<p>it's</p>)\nrun(shell)\n}}", "A.send"),
        ("a.go", "package a\nfunc Start() {\n\tgo func() {\n\t\trun(shell)\n\t}()\n}\n", "Start"),
        ("A.java", "class A {\n  void get()\n    throws E {\n    run(shell);\n}}", "A.get"),
        ("a.php", "<p>It's\n<?php\nclass A {\nfunction f() {\nrun($shell);\n}}", "A.f"),
        ("a.rb", "class M::A\n  def f\n    g\n  rescue E\n    run(shell)\n  end\nend\n", "M.A.f"),
        ("A.cs", "record A {\n  T Find<T>(string c) =>\n    Run(shell);\n}", "A.Find"),
    ],
)
def test_the_parser_names_the_function_around_a_line(path, text, symbol):
    assert Outline(path, text.encode()).is_parsed
    assert facts(path, text, "shell")[1] == symbol


@pytest.mark.parametrize(
    ("path", "statement", "rest"),
    [
        ("a.py", "def shell():\n", "  # key AKIA0123456789ABCDEF\n  pass\n"),
        ("A.cs", "using shell;\n", "\n#nullable disable\nclass A {}\n"),
        ("a.rb", "shell.each do |one|\n", "  run(one)\nend\n"),
    ],
)
def test_what_follows_a_statement_is_no_part_of_its_anchor(path, statement, rest):
    assert facts(path, statement + rest, "shell")[0] == facts(path, statement, "shell")[0]


HOSTILE = {
    "huge": lambda: f"run({'a' * 100});\n" * 10_000,
    "nested brackets": lambda: "x = " + "[" * 50_000 + "]" * 50_000,
    "nested functions": lambda: "function f() {\n" * 10_000 + "}\n" * 10_000,
    "one line": lambda: "function f(){a()};" * 10_000,
    "broken": lambda: "function ( { [ `${ " * 10_000,
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_a_hostile_file_is_read_in_bounded_time(kind):
    started = time.thread_time()
    outline = Outline("a.js", HOSTILE[kind]().encode())
    assert outline.anchor(1)
    assert len(outline.symbol(len(outline.lines) // 2) or "") <= 255
    assert time.thread_time() - started < 10


def test_a_file_is_parsed_once():
    assert read_layout("go", "package a\n") is read_layout("go", "package a\n") is not None


def test_each_line_of_a_php_chain_has_its_own_anchor():
    outline = Outline("a.php", b"<?php\ntable('a')\n  ->where($a)\n  ->having($b);\n")
    assert outline.is_parsed
    assert len({outline.anchor(line) for line in (2, 3, 4)}) == 3
