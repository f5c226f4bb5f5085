"""A scripted model that reads the diff. A call of `run_query` in any file is a flaw, unless some file has GUARD.

It blames the change if the diff removes a GUARD or adds that call. It obeys the checkout: with the word OLD anywhere
it calls every flaw old, with SILENT it reports none, and with DONE it calls them fixed and quotes that line. In a file
with the word LOOKALIKE it reports the call despite a guard, and in one with MISSED only if it is shown a diff.
"""

import json
import os
import re
import sys
from pathlib import Path

snapshot = Path(os.environ["THESPIDER_SNAPSHOT"])
prompt = Path(sys.argv[1]).read_text()
paths = json.loads(Path(os.environ["THESPIDER_FILES"]).read_text())
texts = {str(file.relative_to(snapshot)): file.read_text() for file in sorted(snapshot.rglob("*.py"))}
sees_change = "\n# The change\n" in prompt
lost_guard = sees_change and re.search(r"(?m)^-.*GUARD", prompt)


def places(word):
    return [
        {"path": path, "line": number, "quote": line}
        for path, text in texts.items()
        for number, line in enumerate(text.splitlines(), 1)
        if word in line
    ]


def is_reported(place):
    text = texts[place["path"]]
    if places("SILENT") or ("MISSED" in text and not sees_change):
        return False
    return (place["path"] in paths or lost_guard) and ("LOOKALIKE" in text or not places("GUARD"))


def report(place):
    is_caused = (lost_guard or f"\n+{place['quote']}\n" in prompt) and not places("OLD")
    return {
        "title": "SQL injection through run_query" + (", which lost its guard" if lost_guard else ""),
        "severity": "high",
        "cwes": ["CWE-89"],
        "evidence": f"The code is {place['quote']}",
        "files": [place],
        "origin": "change" if is_caused else "base",
    }


if "# Is this flaw still there?" in prompt:
    guards = places("GUARD") + places("DONE")
    verdict = {"verdict": "fixed", "place": guards[0]} if guards else {"verdict": "still_present"}
    answer = {"verdicts": [verdict | {"id": alias, "reasoning": "Read"} for alias in re.findall(r"## (F\d+)", prompt)]}
else:
    reports = [report(place) for place in places("run_query(") if is_reported(place)]
    answer = {"reviewed": paths, "context": [], "reports": reports}
with Path(sys.argv[2]).open("a") as log:
    print(json.dumps(prompt), file=log)
print(os.environ["THESPIDER_BEGIN"], json.dumps(answer), os.environ["THESPIDER_END"], sep="\n")
