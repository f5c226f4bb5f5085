"""The database."""

import sqlite3

from helpdesk import accounts, settings

SCHEMA = """
CREATE TABLE IF NOT EXISTS users (id INTEGER PRIMARY KEY, name TEXT UNIQUE, digest TEXT, role TEXT);
CREATE TABLE IF NOT EXISTS sessions (token TEXT PRIMARY KEY, user_id INTEGER);
CREATE TABLE IF NOT EXISTS tickets (id INTEGER PRIMARY KEY, owner_id INTEGER, subject TEXT, body TEXT);
"""


def connect(path):
    db = sqlite3.connect(path, isolation_level=None)
    db.row_factory = sqlite3.Row
    db.executescript(SCHEMA)
    accounts.sign_up(db, settings.ADMIN_NAME, settings.ADMIN_PASSWORD, role="agent")
    return db
