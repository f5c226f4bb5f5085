"""A small application in which request data can reach SQL through three files."""

SAST = '[[model]]\ncode = "sast"\nagent = "scanner"\n'

STORE = """def find_notes(db, title):
    return db.execute(f"SELECT * FROM notes WHERE title = '{title}'")


def find_tags(db, name):
    return db.execute("SELECT * FROM tags WHERE name = ?", [name])
"""
SERVICE = """from notes.store import find_notes


def search_notes(db, words):
    return find_notes(db, words)
"""
BROKEN = "def search_notes(db, words:\n    ))) return ]]] {{{\n"


def route(call, imported="from notes.service import search_notes"):
    return f"""from flask import Flask, g, request

{imported}

app = Flask(__name__)


@app.post("/search")
def search():
    {call}
    return "done"
"""


UNSAFE = route('search_notes(g.db, request.args["q"])')
SAFE = route('search_notes(g.db, "all")')
FLOW = {"web/app.py": UNSAFE, "notes/service.py": SERVICE, "notes/store.py": STORE}

TEAM_RULE = """rules:
  - id: no-legacy-charge
    languages: [python]
    severity: ERROR
    message: legacy_charge skips the fraud check. Call charge($AMOUNT) instead.
    metadata: {cwe: "CWE-841: Improper Enforcement of Behavioral Workflow", confidence: HIGH}
    pattern: legacy_charge($AMOUNT)
"""
RULE_FILE = ".thespider/rules/payments.yml"
CHARGE = "def pay(order):\n    legacy_charge(order.total)\n"
