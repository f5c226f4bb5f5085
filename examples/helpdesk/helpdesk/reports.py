"""Figures for agents."""


def compute(db, formula):
    """The value of an arithmetic formula over `tickets` and `users`, such as `tickets / users`."""
    figures = {
        "tickets": db.execute("SELECT count(*) FROM tickets").fetchone()[0],
        "users": db.execute("SELECT count(*) FROM users").fetchone()[0],
    }
    return eval(formula, {}, figures)
