from flask import request


def show_note(cursor):
    # flagged: python.sql
    cursor.execute(f"SELECT * FROM notes WHERE id = {request.args['id']}")
    # safe: python.sql
    cursor.execute("SELECT * FROM notes WHERE id = ?", [request.args["id"]])
