import time

import pytest

from thespider.agent.code_map.graph import CodeMap, parameter_index, read_file
from thespider.agent.code_map.records import CallSite, FunctionRef


def map_of(sources):
    return CodeMap({path: read_file(path, text.encode()) for path, text in sources.items()})


@pytest.mark.parametrize(
    ("path", "text", "receivers"),
    [
        ("a.py", "def f(a, b, *c, d, **e): ...\nf(1, 2, 3, 4, d=5, other=6)", ["a", "b", "c", "c", "d", "e"]),
        ("a.py", "def f(a, /, b): ...\nf(1, 2, 3)", ["a", "b", None]),
        ("a.py", "class A:\n def f(self, a): ...\nA.f(x, 1)", [None, "a"]),
        ("a.py", "class A:\n @classmethod\n def f(cls, a): ...\nA.f(1)", ["a"]),
        ("a.py", "class A:\n @staticmethod\n def f(a): ...\nA.f(1)", ["a"]),
        ("a.js", "function f(a = x, {b, c: d = e}, ...g) {}\nf(1, /* two */ 2, 3, 4)", ["a", "b d", "g", "g"]),
        ("a.ts", "function f(this: T, a?: A, ...b: B[]) {}\nf(1, 2, 3)", ["a", "b", "b"]),
        ("a.go", "package a\nfunc f(a, b int, c ...int) { f(1, 2, 3, 4) }", ["a", "b", "c", "c"]),
        ("A.java", "class A { void f(@Valid final T a, String... b) { f(1, 2, 3); } }", ["a", "b", "b"]),
        ("a.php", "<?php function f(&$a, $b = 1, ...$c) {}\nf(1, b: 2);", ["a", "b"]),
        ("a.rb", "def f(a, options = {}); end\nf(1, key: 2)", ["a", "options"]),
        ("a.cs", "static class A { static void F(this T a, int b, params int[] c) { x.F(1, 2); } }", ["b", "c"]),
    ],
)
def test_an_argument_reaches_its_parameter(path, text, receivers):
    code_map = map_of({path: text})
    call = code_map.files[path].calls[-1]
    [callee] = code_map.callees(CallSite(path, call))
    indexes = [parameter_index(call, argument, callee.function) for argument in call.arguments]
    names = [None if index is None else " ".join(callee.function.parameters[index].names) for index in indexes]
    assert names == receivers


def test_an_offset_has_its_innermost_function_and_its_calls():
    text = "class A { run() { outer(first(), x => inner(here)) } }\nlast"
    code_map = map_of({"a.js": text})
    assert code_map.function_at("a.js", text.index("here")).function.kind == "lambda"
    method = code_map.function_at("a.js", text.index("first")).function
    assert (method.owner, method.name) == ("A", "run")
    assert [site.call.name for site in code_map.calls_at("a.js", text.index("here"))] == ["inner", "outer"]
    assert code_map.function_at("a.js", text.index("last")) is None
    assert code_map.calls_at("unknown.js", 0) == []


def test_names_and_imports_resolve_without_a_call():
    code_map = map_of(
        {
            "shop/__init__.py": "from .api import router",
            "shop/api.py": "router = Router()",
            "shop/views.py": "def index(request): ...",
            "shop/urls.py": "import flask\nfrom . import views\nfrom shop import router",
            "routes/users.js": "module.exports = express.Router()",
            "routes/index.js": "export { default as users } from './users'",
            "app.js": "const plain = require('./routes/users')\nimport { users } from './routes'",
            "a.rb": "module Admin\n class Users\n def show; end\n end\nend",
        }
    )
    assert [ref.path for ref in code_map.resolve("shop/urls.py", 0, "views.index")] == ["shop/views.py"]
    assert [ref.function.name for ref in code_map.resolve("a.rb", 999, "Admin::Users.show")] == ["show"]
    assert code_map.resolve_import("shop/urls.py", "views") == "shop/views.py"
    assert code_map.resolve_import("shop/urls.py", "router") == "shop/api.py"
    assert code_map.resolve_import("shop/urls.py", "flask") is None
    assert code_map.resolve_import("app.js", "plain") == "routes/users.js"
    assert code_map.resolve_import("app.js", "users") == "routes/users.js"


def test_a_go_module_decides_which_packages_are_the_projects(tmp_path, monkeypatch):
    monkeypatch.setenv("THESPIDER_CACHE", str(tmp_path))
    sources = {
        "api/go.mod": b"module example.com/shop\n",
        "api/db/db.go": b"package db\nfunc Run() {}",
        "api/a.go": b'package a\nimport ("example.com/shop/db"; x "other.org/api/db")\nfunc f() { db.Run(); x.Run() }',
    }
    code_map = CodeMap.build({path: path for path in sources}, sources.__getitem__)
    callers = code_map.callers(code_map.function_at("api/db/db.go", 12))
    assert [site.call.receiver for site in callers] == ["db"]


def test_a_blob_is_read_once_for_each_grammar(tmp_path, monkeypatch):
    monkeypatch.setenv("THESPIDER_CACHE", str(tmp_path))
    read = []

    def build(*paths):
        return CodeMap.build(dict.fromkeys(paths, "blob"), lambda path: read.append(path) or b"f(1)")

    first = build("a.py", "notes.txt")
    assert build("b.py", "c.js").files["b.py"] == first.files["a.py"]
    assert read == ["a.py", "c.js"]


def test_line_endings_and_a_byte_order_mark_change_nothing():
    text = b"def f():\n    g(1)\n"
    assert read_file("a.py", b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")) == read_file("a.py", text)


def test_the_rest_of_a_broken_file_is_mapped():
    file = read_file("a.ts", b"function first() {}\nlet = = ;\nfunction last() { first() }")
    assert file.has_errors
    assert [function.name for function in file.functions] == ["first", "last"]


COUNT = 10_000
HOSTILE = {
    "chain.js": "a" + ".b(c)" * COUNT,
    "nested.js": "f(" * COUNT + ")" * COUNT,
    "exports.js": "export {" + "a as b," * COUNT + "} from './x'",
    "aliases.js": "".join(f"var v{n} = v{n + 1}; v{n}();" for n in range(COUNT // 4)),
    "decorators.py": "@staticmethod\n" * COUNT + "def f(): ...",
    "heirs.py": "".join(f"class A{n + 1}(A{n}):\n def f(self): self.g()\n" for n in range(COUNT // 5)),
    "cycle.py": "class A(B): ...\nclass B(A):\n def f(self): self.g()",
    "names.go": "package a\nvar " + "a," * COUNT + "b T",
    "generics.cs": "a<" * COUNT,
}


@pytest.mark.slow
@pytest.mark.parametrize("path", HOSTILE)
def test_no_file_takes_quadratic_time_or_exhausts_the_stack(path):
    started = time.process_time()
    code_map = map_of({path: HOSTILE[path]})
    for function in code_map.files[path].functions:
        code_map.callers(FunctionRef(path, function))
    for call in code_map.files[path].calls:
        code_map.callees(CallSite(path, call))
    assert time.process_time() - started < 3
