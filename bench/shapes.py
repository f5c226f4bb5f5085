"""Generated reports, as uneven as real ones: text lengths and findings a file have long tails."""

import random

import msgspec

from tests.support.audits import report
from thespider.schemas.enums import SEVERITIES

WORDS = "order invoice customer session payment refund coupon address parcel ticket profile upload ledger".split()  # noqa: SIM905
FLAWS = {"SQL injection": "CWE-89", "Path traversal": "CWE-22", "Open redirect": "CWE-601", "Weak hash": "CWE-328"}
EXCERPT = "".join(f"    rows_{n} = db.execute(f'SELECT * FROM t WHERE id = {{key}}', {n})  # why\n" for n in range(9))


def prose(chance, words):
    """About that many words as a rule, and now and then fifty times as many."""
    return " ".join(chance.choices(WORDS, k=int(min(chance.paretovariate(1.5), 100) * words / 2)))


def scanned(count, part=0, *, shift=0, files=None):
    """A scanner's reports, each of another flaw."""
    chance, lines = random.Random(part), {}
    for number in range(count):
        rule, noun, other = int(40 * chance.random() ** 2), chance.choice(WORDS), chance.choice(WORDS)
        file = int((files or count // 8) * chance.random() ** 2)
        lines[file] = lines.get(file, 3) + chance.randrange(7, 30)
        title = f"Possible weakness {rule} in load_{noun}(): '{other}_{number}' reaches sink_{rule}()"
        place = {"path": f"src/part{part}/{WORDS[file % len(WORDS)]}_{file}.py", "line": lines[file] + shift}
        yield {
            "title": title + (" über 支払い" * 12 if number % 50 == 0 else ""),
            "severity": SEVERITIES[rule % 5],
            "cwes": [f"CWE-{20 + rule * 7}"],
            "categories": [WORDS[rule % len(WORDS)]],
            "rule": f"rule-{rule}",
            "evidence": prose(chance, 30),
            "files": [place | {"quote": f"{noun} = sink_{rule}({other}_{number}, context=self.{noun}_context)"}],
        }


def sarif(reports):
    rules, results = {}, []
    for one in reports:
        [place], rank = one["files"], SEVERITIES.index(one["severity"])
        traits = {"tags": [*one["cwes"], *one["categories"]], "security-severity": ("9.5", "8", "5", "2", "0")[rank]}
        rules[one["rule"]] = {"id": one["rule"], "properties": traits}
        region = {"startLine": place["line"], "snippet": {"text": place["quote"]}}
        location = {"physicalLocation": {"artifactLocation": {"uri": place["path"]}, "region": region}}
        message = {"text": f"{one['title']}\n\n{one['evidence']}"}
        results.append({"ruleId": one["rule"], "message": message, "locations": [location]})
    run = {"tool": {"driver": {"name": "Scanner", "rules": list(rules.values())}}, "results": results}
    return msgspec.json.encode({"version": "2.1.0", "runs": [run]})


def upload(reports):
    file = {"model_code": "tool", "model_name": "Tool", "reports": list(reports)}
    return msgspec.json.encode({"profile": "security", "files": [file]})


def reviewed(claim, flaws=FLAWS, words=80):
    """A model's reports on each file of a claim. Models agree on the flaws and word them differently."""
    chance = random.Random(claim["slice_id"])
    for file in claim["files"]:
        for flaw in flaws:
            path, line = file["path"], 10 + 100 * list(FLAWS).index(flaw)
            facts = {"blob": file["blob"], "anchor": f"{path}{line}", "excerpt": EXCERPT, "excerpt_line": line - 4}
            severity = random.Random(f"{path}{line}").choice(SEVERITIES)
            found = report(f"{flaw} in {path}", path=path, line=line, severity=severity, cwe=FLAWS[flaw], **facts)
            yield found | {"evidence": prose(chance, words), "recommendation": prose(chance, 30)}
