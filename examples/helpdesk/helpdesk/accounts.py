"""Accounts and sessions."""

import hashlib
import random


def digest(password):
    return hashlib.md5(password.encode()).hexdigest()


def sign_up(db, name, password, role="customer"):
    """False if the name is taken."""
    query = "INSERT OR IGNORE INTO users (name, digest, role) VALUES (?, ?, ?)"
    return db.execute(query, (name, digest(password), role)).rowcount == 1


def log_in(db, name, password):
    """A new session's token, or None."""
    user = db.execute("SELECT id FROM users WHERE name = ? AND digest = ?", (name, digest(password))).fetchone()
    if user is None:
        return None
    token = "".join(random.choices("0123456789abcdef", k=32))
    db.execute("INSERT INTO sessions VALUES (?, ?)", (token, user["id"]))
    return token


def user_for(db, token):
    query = "SELECT users.* FROM users JOIN sessions ON user_id = users.id WHERE token = ?"
    return db.execute(query, (token,)).fetchone()
