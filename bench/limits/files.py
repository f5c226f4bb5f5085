"""Files and runners' output, through the installed command. A trial gives its exit code, unless it says otherwise."""

import json
import sys

from bench.limits.scene import filled, with_items
from tests.support.scripted_model import Answer, ScriptedModel, Use, read
from tests.support.uploads import semgrep_log

ANSWER = """import json, os, sys
reports = [{"title": f"Flaw {n}", "severity": "low", "files": [{"path": f"m{n}.py"}]} for n in range(int(sys.argv[1]))]
answer = json.dumps({"reviewed": ["app.py"], "reports": reports})
print(f"\\n{os.environ['THESPIDER_BEGIN']}\\n{answer}\\n{os.environ['THESPIDER_END']}".rjust(int(sys.argv[2]) - 1))"""
CLEAN = Answer({"reviewed": ["app.py"], "reports": []})


def log_file(scene, size):
    item = json.loads(semgrep_log(1, "Input reaches the query. " * 20))["results"][0] | {"path": "mNNNNNNN.py"}
    item["extra"]["dataflow_trace"] = [{"path": "a.py", "line": line} for line in range(150)]
    scene.user.write({"log.json": with_items({"results": ["ITEMS"]}, item, size)})
    return scene.command("import", "log.json")


def entry_file(scene, size):
    item = {"entryDate": "2026-06-01", "durationMinutes": 5, "description": "Work NNNNNNN " + "x" * 200}
    scene.user.write({"work.json": with_items(["ITEMS"], item, size)})
    return scene.command("entries", "import", "work.json", "--project", scene.project.slug, "--dry-run")


def config(scene, size):
    file = scene.user.folder / ".thespider/config.toml"
    file.write_text((file.read_text() + f"exclude = [{filled('folderNNNNNNN/**', size)}]").ljust(size))
    return scene.command("findings", "list")


def run_script(scene, script, *arguments):
    scene.user.write({"app.py": "x = 1\n"})
    (path := scene.user.home / "runner.py").write_text(script)
    line = json.dumps(" ".join(map(str, (sys.executable, path, *arguments))))
    scene.user.configure(scene.project, f'[[model]]\ncode = "m"\nagent = "command"\ncommand = {line}')
    return scene.command("run", "--fail-on=off")


def answer(scene, count):
    return run_script(scene, ANSWER, count, 1)


def runner_output(scene, size):
    return run_script(scene, ANSWER, 1, size)


def run_model(scene, *steps, settings=""):
    """Audits with the `api` runner. The requests that the model got are left in `scene.asked`."""
    scene.user.write({"app.py": "x = 1\n"})
    with ScriptedModel(*steps) as service:
        model = f'code = "local/m"\nagent = "api"\nbase_url = "{service.url}/v1"\nfiles = ["app.py"]\n{settings}'
        scene.user.configure(scene.project, f"[[model]]\n{model}")
        scene.asked = service.requests
        return scene.command("run", "--fail-on=off", LOCAL_API_KEY="dummy-key", NO_PROXY="127.0.0.1")


def model_requests(scene, count):
    """The script has each try of the slice answer only its last request."""
    return run_model(
        scene, lambda sent: (CLEAN if sent.body.count("tool_call_id") == count - 1 else Use(read("app.py")))(sent)
    )


def file_for_a_tool(scene, size):
    """Gives whether the model got its text."""
    scene.user.write({"notes.txt": "First line\n".ljust(size, "\n")})
    run_model(scene, Use(read("notes.txt")), CLEAN)
    return "First line" in scene.asked[-1].body
