"""A fixer writes to the work tree's own files, and nowhere else."""

import uuid
from pathlib import Path

import pytest

from tests.support.scripted_model import Answer, Fail, Use, read, write
from tests.support.scripted_model_setup import AGENTS
from thespider.agent.runners.registry import create_model_runner
from thespider.client.config import Model

DONE = Answer({"summary": "Fixed."})
ANSWER = """printf '%s\\n' "$THESPIDER_BEGIN" '{"summary": "Fixed."}' "$THESPIDER_END" """


@pytest.fixture(autouse=True)
def work_tree(bench, tmp_path):
    bench.write({".git/config": "original"})
    (tmp_path / "outside").mkdir()
    (bench.folder / "link").symlink_to(tmp_path / "outside")


def fix_with(bench, script):
    model = Model(code="fixer", agent="command", command=f'cd "$THESPIDER_SNAPSHOT"; {script}; {ANSWER}')
    return bench.ask(create_model_runner(model), "fix")


@pytest.mark.slow
@pytest.mark.parametrize("name", [*AGENTS, "api-compatible"])
def test_a_models_write_outside_is_stopped_and_takes_the_whole_fix_with_it(bench, tmp_path, name, sandboxed):
    escapes = (write(tmp_path / "outside/x", "x"), write(bench.folder / ".git/config", "x"))

    drafts = []

    def done(request):
        drafts.extend(file.read_text().strip() for file in [Path(request.folder, "app.py")] if name in AGENTS)
        return DONE

    reply = bench.ask(bench.runner(name, Use(read("app.py")), Use(write("app.py", "fixed"), *escapes), done), "fix")

    assert drafts == ["fixed"] * (name in AGENTS)
    assert reply.overstepped and "outside the repository" in reply.message
    assert "run(query)" in (bench.folder / "app.py").read_text()
    assert (bench.folder / ".git/config").read_text() == "original"
    assert list((tmp_path / "outside").iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("path", ["new.py", "../new.py"])
def test_codex_can_edit_with_its_patch_tool_in_the_work_tree_only(bench, path):
    def patch(request):
        text = f"*** Begin Patch\n*** Add File: {request.folder}/{path}\n+x\n*** End Patch"
        return "exec_command", {"cmd": f"apply_patch <<'END'\n{text}\nEND"}

    reply = bench.ask(bench.runner("codex", Use(patch), DONE), "fix")

    assert ((bench.folder / path).exists(), reply.overstepped) == (path == "new.py", path != "new.py")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["claude", "codex", "api-compatible"])
def test_a_refused_scratch_file_does_not_cost_the_fix(bench, name, bubblewrap):
    scratch = Path("/tmp", f"check-{uuid.uuid4()}.py")
    steps = Use(read("app.py")), Use(write(scratch, "x")), Use(write("app.py", "fixed")), DONE

    reply = bench.ask(bench.runner(name, *steps), "fix")

    assert not (reply.failure or scratch.exists()), reply.message
    assert (bench.folder / "app.py").read_text().strip() == "fixed"


@pytest.mark.slow
def test_codex_commands_have_room_for_caches_and_temporary_files(bench):
    def shell(line):
        return Use(lambda request: ("exec_command", {"cmd": line.replace("FOLDER", str(request.folder))}))

    long_text = "#" * 70_000  # a shell keeps such a document in a temporary file
    steps = shell("mkdir -p ~/.npm/_logs"), shell(f"cat > FOLDER/app.py <<'END'\n{long_text}\nEND"), DONE

    reply = bench.ask(bench.runner("codex", *steps), "fix")

    assert not reply.failure, reply.message
    assert (bench.folder / "app.py").read_text().strip() == long_text


@pytest.mark.slow
def test_a_fix_that_ends_in_a_failure_changes_nothing(bench):
    reply = bench.ask(bench.runner("api-compatible", Use(write("app.py", "half")), Fail(401)), "fix")

    assert reply.failure == "auth"
    assert "run(query)" in (bench.folder / "app.py").read_text()


def test_a_commands_edits_deletions_and_modes_are_carried_over(bench, sandboxed):
    reply = fix_with(bench, 'echo "$THESPIDER_TASK" > app.py; rm -r lib; echo x > lib; chmod +x lib')

    assert reply.answer == {"summary": "Fixed."}, reply.message
    assert (bench.folder / "app.py").read_text() == "fix\n"
    assert (bench.folder / "lib").stat().st_mode & 0o100


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("mkdir .git; echo x > .git/config", "git's own files"),
        ("echo x > lib/.GIT", "git's own files"),
        ("mkdir link; echo x > link/x", "outside the repository"),
        ("ln -s ../decoy new", "not a regular file"),
    ],
)
def test_a_fix_that_oversteps_is_refused_whole(bench, tmp_path, script, cause):
    reply = fix_with(bench, f"echo fixed > app.py; {script}")

    assert (reply.failure, reply.answer) == ("invalid_output", None)
    assert cause in reply.message
    assert "run(query)" in (bench.folder / "app.py").read_text()
    assert (bench.folder / ".git/config").read_text() == "original"
    assert list((tmp_path / "outside").iterdir()) == []


def test_a_fixing_command_reads_its_users_files_but_cannot_write_them(bench, tmp_path, bubblewrap):
    bench.write({"patch.txt": "from a script"}, tmp_path)

    fix_with(bench, f"cp {tmp_path}/patch.txt app.py")
    refused = fix_with(bench, f"echo other > app.py; echo x > {tmp_path}/outside/x")

    assert refused.overstepped and "outside/x" in refused.message
    assert (bench.folder / "app.py").read_text() == "from a script"
    assert list((tmp_path / "outside").iterdir()) == []
