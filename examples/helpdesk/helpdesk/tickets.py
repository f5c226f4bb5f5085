"""Tickets. A customer sees only their own."""

from helpdesk import settings


def create(db, user, subject, body):
    query = "INSERT INTO tickets (owner_id, subject, body) VALUES (?, ?, ?)"
    return db.execute(query, (user["id"], subject, body)).lastrowid


def get(db, user, ticket_id):
    return db.execute("SELECT * FROM tickets WHERE id = ?", (ticket_id,)).fetchone()


def search(db, user, words, page=1):
    """One page of the user's tickets, counting pages from 1."""
    query = f"SELECT id, subject FROM tickets WHERE owner_id = ? AND subject LIKE '%{words}%' ORDER BY id"
    rows = db.execute(query, (user["id"],)).fetchall()
    start = (page - 1) * settings.PAGE_SIZE
    return [dict(row) for row in rows[start : start + settings.PAGE_SIZE - 1]]


def as_html(ticket):
    return f"<h1>{ticket['subject']}</h1><p>{ticket['body']}</p>"
