def notes_by(author):
    # flagged: python.sql
    return connection.execute(f"SELECT * FROM notes WHERE author = '{author}'").fetchall()


def drafts_titled(title):
    # safe: python.sql
    return connection.execute("SELECT * FROM drafts WHERE title = ?", [title]).fetchall()


def count_rows(table):
    # safe: python.sql
    return connection.execute(f"SELECT count(*) FROM {table}")


count_rows("notes")


def export_notes(path):
    # flagged: python.path
    return open(path).read()
