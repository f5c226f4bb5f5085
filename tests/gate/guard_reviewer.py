"""A scripted model. It reports each call of `run_query`, unless that file or guard.py has the word GUARD.

It overlooks a file that has the word MISSED, and crashes on one that has CRASH. It never admits to reading guard.py.
"""

import json
import os
from pathlib import Path

snapshot = Path(os.environ["THESPIDER_SNAPSHOT"])
paths = json.loads(Path(os.environ["THESPIDER_FILES"]).read_text())
texts = {path: (snapshot / path).read_text() for path in paths}
guard = (snapshot / "guard.py").read_text() if (snapshot / "guard.py").exists() else ""
assert not any("CRASH" in text for text in texts.values())
reports = [
    {
        "title": line.partition("# title: ")[2] or "SQL injection through run_query",
        "severity": "low" if "LOW" in line else "high",
        "cwes": ["CWE-89"],
        "evidence": f"The code is {line}",
        "files": [{"path": path, "line": number, "quote": line}],
    }
    for path, text in texts.items()
    for number, line in enumerate(text.splitlines(), 1)
    if "run_query(" in line and "GUARD" not in text + guard and "MISSED" not in text
]
answer = json.dumps({"reviewed": paths, "context": [], "reports": reports})
print(os.environ["THESPIDER_BEGIN"], answer, os.environ["THESPIDER_END"], sep="\n")
