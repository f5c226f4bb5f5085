import pytest

from thespider.agent.snapshot.snapshot import blob_hash
from thespider.agent.source.anchors import Outline
from thespider.agent.tracking.locations import AnchorTracker
from thespider.schemas.plans import Anchor

FIRST = "def first(command):\n    prepare_everything(command)\n    os.system(command)\n"
SECOND = "def second(command):\n    record_history(command)\n    os.system(command)\n"


def follow(before, after, places, *, remembered=True, branch=None, guess=False):
    """What became of each `(path, line)`."""

    def blob(text):
        return blob_hash(text.encode(), None)

    anchors = []
    for number, (path, line) in enumerate(places, 1):
        outline = Outline(path, before[path].encode(), guess=guess)
        facts = {"anchor": outline.anchor(line), "symbol": outline.symbol(line)}
        anchors.append(Anchor(finding_id=number, path=path, line=line, blob=blob(before[path]), **facts))
    contents = {blob(text): text.encode() for text in [*after.values(), *(before.values() if remembered else ())]}
    contents |= {f"tip:{path}": text.encode() for path, text in (branch or {}).items()}
    blobs = {path: blob(text) for path, text in after.items()}
    tracker = AnchorTracker(anchors, blobs, lambda path, name: contents.get(name), {}, ["tip"])
    locations = list(map(tracker.follow, anchors))
    for anchor, found in zip(anchors, locations, strict=True):
        if found.state == "unchanged":  # the server is to store what a new report there will have
            outline = Outline(found.path, after[found.path].encode())
            assert (found.new_anchor or anchor.anchor) == outline.anchor(found.line)
            assert (found.new_symbol or anchor.symbol) == outline.symbol(found.line)
    return [(found.state, found.path, found.line) for found in locations]


@pytest.mark.parametrize("remembered", [True, False])
def test_identical_lines_follow_their_functions(remembered):
    found = follow(
        {"a.py": FIRST + SECOND}, {"a.py": "\n" + SECOND + FIRST}, [("a.py", 3), ("a.py", 6)], remembered=remembered
    )
    assert found == [("unchanged", "a.py", 7), ("unchanged", "a.py", 4)]


@pytest.mark.parametrize("remembered", [True, False])
def test_a_fixed_line_is_not_taken_for_its_twin(remembered):
    after = FIRST.replace("os.system", "run") + SECOND
    found = follow({"a.py": FIRST + SECOND}, {"a.py": after}, [("a.py", 3), ("a.py", 6)], remembered=remembered)
    assert found == [("changed", "a.py", 3), ("unchanged", "a.py", 6)]


def test_identical_lines_of_one_function_are_told_apart_by_their_neighbours():
    before = "a()\neval(x)\nb()\neval(x)\nc()\n"
    assert follow({"a.py": before}, {"a.py": "z()\neval(x)\n" + before}, [("a.py", 2), ("a.py", 4)]) == [
        ("unchanged", "a.py", 4),
        ("unchanged", "a.py", 6),
    ]
    assert follow({"a.py": before}, {"a.py": "a()\nb()\neval(x)\nc()\n"}, [("a.py", 2), ("a.py", 4)]) == [
        ("changed", "a.py", 2),
        ("unchanged", "a.py", 3),
    ]


def test_a_renamed_function_keeps_its_lines():
    assert follow({"a.py": FIRST}, {"a.py": FIRST.replace("first", "start")}, [("a.py", 3)]) == [
        ("unchanged", "a.py", 3)
    ]


@pytest.mark.parametrize(
    ("after", "remembered", "expected"),
    [
        ({"lib/b.py": FIRST}, False, ("unchanged", "lib/b.py", 3)),
        ({"lib/b.py": "import os\n" + FIRST}, True, ("unchanged", "lib/b.py", 4)),
        ({"lib/b.py": "import os\n" + FIRST}, False, ("unchanged", "lib/b.py", 4)),
        ({"lib/b.py": FIRST.replace("os.system", "run")}, True, ("changed", "lib/b.py", 3)),
        ({"a.py": "import b\n", "b.py": SECOND + FIRST}, True, ("unchanged", "b.py", 6)),
        ({"other.py": "def unrelated(path):\n    os.system(command)\n"}, True, ("file_gone", None, None)),
    ],
)
def test_code_is_followed_into_other_files(after, remembered, expected):
    assert follow({"a.py": FIRST}, after, [("a.py", 3)], remembered=remembered) == [expected]


def test_many_functions_that_moved_at_once_are_all_found():
    functions = [f"def handle_{number}(command):\n    os.system(command + '{number}')\n" for number in range(30)]
    after = {"a.py": "import os\n"} | {f"part_{number}.py": text for number, text in enumerate(functions)}
    found = follow({"a.py": "".join(functions)}, after, [("a.py", 2 * number + 2) for number in range(30)])
    assert found == [("unchanged", f"part_{number}.py", 2) for number in range(30)]


def test_a_deleted_file_is_not_taken_for_a_copy_that_has_its_own_finding():
    found = follow({"a.py": FIRST, "b.py": FIRST}, {"b.py": FIRST}, [("a.py", 3), ("b.py", 3)])
    assert found == [("file_gone", None, None), ("unchanged", "b.py", 3)]


@pytest.mark.parametrize("original", [FIRST, SECOND * 3 + "def unlike(): pass\n" + FIRST], ids=["file", "function"])
def test_code_that_some_branch_has_in_both_files_was_copied_and_not_moved(original):
    def on_main(branch):
        return follow({"copy.py": FIRST}, {"a.py": original}, [("copy.py", 3)], branch=branch)[0][:2]

    assert on_main({"a.py": original, "copy.py": FIRST}) == ("file_gone", None)
    assert on_main({"a.py": SECOND, "copy.py": FIRST}) == on_main({"copy.py": FIRST}) == ("unchanged", "a.py")


MULTILINE = "<?php\nfunction songs($name) {\n  return table('songs')\n    < whereRaw($name)\n    ;\n}\n"
THROWS = "class A {\n  void serve(String c)\n      throws E {\n    execute(c);\n  }\n}\n"


@pytest.mark.parametrize("remembered", [True, False])
@pytest.mark.parametrize(("path", "text"), [("a.php", MULTILINE), ("A.java", THROWS)])
def test_an_anchor_that_was_guessed_is_restated_wherever_its_code_is(path, text, remembered):
    for new_path, shift in ((path, 0), (path, 2), (f"moved/{path}", 0), (f"moved/{path}", 2)):
        after = {new_path: text.replace("\n", "\n" * (shift + 1), 1)}
        found = follow({path: text}, after, [(path, 4)], remembered=remembered, guess=True)
        assert found == [("unchanged", new_path, 4 + shift)]
    edited = text.replace("Raw($name)", "($name)").replace("execute", "log")
    assert follow({path: text}, {path: edited}, [(path, 4)], remembered=remembered, guess=True)[0][0] == "changed"


@pytest.mark.parametrize("guess", [True, False])
@pytest.mark.parametrize(("path", "text", "name"), [("a.php", MULTILINE, "songs("), ("A.java", THROWS, "serve(")])
def test_a_parsed_function_keeps_its_findings_when_it_is_renamed_or_leaves_its_file(path, text, name, guess):
    renamed = {path: text.replace(name, "other(")}
    assert follow({path: text}, renamed, [(path, 4)], guess=guess) == [("unchanged", path, 4)]
    moved = {path: text.partition("\n")[0] + ("}" if path == "A.java" else ""), f"new/{path}": text + "\n"}
    assert follow({path: text}, moved, [(path, 4)], guess=guess) == [("unchanged", f"new/{path}", 4)]


def test_a_line_is_followed_past_comments_that_are_put_into_its_statement():
    assert follow({"a.py": "f(\n  a,\n  b,\n)\n"}, {"a.py": "f(\n  # why\n  a,\n  b,\n)\n"}, [("a.py", 2)]) == [
        ("unchanged", "a.py", 3)
    ]


def test_a_syntax_error_elsewhere_in_the_file_changes_no_finding():
    whole, broken = {"a.php": MULTILINE}, {"a.php": MULTILINE + "function (\n"}
    assert follow(whole, broken, [("a.php", 4)]) == follow(broken, whole, [("a.php", 4)]) == [("unchanged", "a.php", 4)]
