"""A scripted `command` runner for every task. Its argument is a JSON file with its script.

It reports each call of a function named flaw_*, and finds it fixed once that call is gone or its name stands in
guards.py. Its fix renames the call, unless `fix` has shell lines for that flaw: one for each try.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

script, prompt = json.loads(Path(sys.argv[1]).read_text()), sys.stdin.read()
task, folder = os.environ["THESPIDER_TASK"], Path(os.environ["THESPIDER_SNAPSHOT"])
paths = json.loads(Path(os.environ["THESPIDER_FILES"]).read_text())
asked = list(dict.fromkeys(re.findall(r"Unchecked (flaw_\w+)", prompt)))
guards = (folder / "guards.py").read_text() if (folder / "guards.py").exists() else ""
present = {
    found[1]: {"path": path, "line": number, "quote": line}
    for path in paths
    for number, line in enumerate((folder / path).read_text().splitlines(), 1)
    if (found := re.search(r"\b(flaw_\w+)\(", line)) and found[1] not in guards
}

if task == "review":
    reports = [
        {
            "title": f"Unchecked {name}{script.get('title', '')}",
            "severity": "low" if "minor" in name else "high",
            "files": [place],
        }
        for name, place in present.items()
        if name not in script.get("blind", "")
    ]
    answer = {"reviewed": [path for path in paths if "overlooked" not in path], "context": [], "reports": reports}
elif task == "fix":
    name = asked[0]
    rename = f"sed -i s/{name}/request.{name.replace('flaw', 'safe')}/ {paths[0]}"
    tries = script.get("fix", {}).get(name, ["rename"])
    line = tries[-1 if "# An earlier try" in prompt else 0].replace("rename", rename)
    if code := subprocess.call(line, shell=True, cwd=folder):
        sys.exit(code)
    answer = {"summary": script.get("summary", f"Checks what {name} is given.")}
else:
    verdicts = [{"id": f"F{number}"} for number, _ in enumerate(asked, 1)]
    for verdict, name in zip(verdicts, asked, strict=True):
        if task == "retest":
            verdict |= {"verdict": "still_present", "place": present[name]} if name in present else {"verdict": "fixed"}
        verdict |= script.get(task, {}).get(name, {})
    answer = {"verdicts": [verdict for verdict in verdicts if verdict.get("verdict")]}
answer["usage"] = {"input_tokens": 10, "output_tokens": 1, "cost_usd": 1}
print(os.environ["THESPIDER_BEGIN"], json.dumps(answer), os.environ["THESPIDER_END"], sep="\n")
