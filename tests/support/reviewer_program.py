"""A scripted `command` runner. It reports each line that has FLAW, and obeys other words in the files that it reviews.

Its argument is a folder, where it logs its calls. While `hold` exists there, it hangs on a file that has SLOW.
The fields of `more` there replace those of its answer.
"""

import json
import os
import sys
import time
from pathlib import Path

state, prompt = Path(sys.argv[1]), sys.stdin.read()
paths = json.loads(Path(os.environ["THESPIDER_FILES"]).read_text())
texts = {path: Path(os.environ["THESPIDER_SNAPSHOT"], path).read_text() for path in paths}
with (state / "calls").open("a") as calls:
    calls.write(json.dumps({"pid": os.getpid(), "texts": texts, "prompt": prompt}) + "\n")
words = " ".join(texts.values()).split()
while "SLOW" in words and (state / "hold").exists():
    time.sleep(0.05)

reports = [
    {
        "title": f"Flaw in {line.strip()}",
        "severity": "high",
        "evidence": line,
        "files": [{"path": path, "line": number, "quote": line}],
    }
    for path, text in texts.items()
    for number, line in enumerate(text.splitlines(), 1)
    if "FLAW" in line
]
reviewed = [path for path in paths if "OVERLOOKED" not in texts[path]]
more = json.loads((state / "more").read_text()) if (state / "more").exists() else {}
answer = json.dumps({"reviewed": reviewed, "context": [], "reports": reports, "usage": {"cost_usd": 1}} | more)
if "ECHO" in words:
    print(prompt)
elif "SILENT" not in words:
    print(
        os.environ["THESPIDER_BEGIN"],
        answer[:-5] if "BROKEN" in words else answer,
        os.environ["THESPIDER_END"],
        sep="\n",
    )
