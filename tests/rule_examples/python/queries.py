import json

import sqlalchemy
from django.db import connection
from flask import request

SORT_ORDERS = {"new": "created DESC", "old": "created"}


def find_note(cursor):
    # flagged: python.sql
    cursor.execute(f"SELECT * FROM notes WHERE id = {request.args['id']}")
    # safe: python.sql
    cursor.execute("SELECT * FROM notes WHERE id = ?", [request.args["id"]])
    # safe: python.sql
    cursor.execute(f"SELECT * FROM notes LIMIT {int(request.args['count'])}")
    # safe: python.sql
    cursor.execute("SELECT * FROM notes ORDER BY " + SORT_ORDERS[request.args["sort"]])


def sort_notes(cursor):
    column = request.args["column"]
    if column not in ("title", "created"):
        return
    # safe: python.sql
    cursor.execute(f"SELECT * FROM notes ORDER BY {column}")


def search_notes(session):
    conditions = []
    conditions.append("title = '%s'" % request.form["title"])
    # flagged: python.sql
    session.execute(sqlalchemy.text("SELECT * FROM notes WHERE " + " AND ".join(conditions)))
    # safe: python.sql
    session.execute(sqlalchemy.select(Note).where(Note.title == request.form["title"]))
    # safe: python.sql
    session.execute(sqlalchemy.text("SELECT * FROM notes WHERE title = :title").bindparams(title=request.form["title"]))


def django_search(request):
    title = request.POST.get("title")
    # flagged: python.sql
    Note.objects.raw("SELECT * FROM notes WHERE title = '{}'".format(title))
    # safe: python.sql
    Note.objects.raw("SELECT * FROM notes WHERE title = %s", [title])
    note = Note.objects.get(title=title)
    # safe: python.sql
    connection.cursor().execute(f"SELECT * FROM revisions WHERE note = {note.id}")


class NoteHandler(tornado.web.RequestHandler):
    async def get(self):
        # flagged: python.sql
        await self.pool.fetch("SELECT * FROM notes WHERE title = '" + self.get_argument("title") + "'")


class Query(graphene.ObjectType):
    def resolve_notes(self, info, title=None):
        # flagged: python.sql
        return db.session.execute(f"SELECT * FROM notes WHERE title = '{title}'")


def find_documents(db):
    # flagged: python.nosql
    db.notes.find_one({"code": request.json["code"]})
    # flagged: python.nosql
    db.notes.find(json.loads(request.args["filter"]))
    # safe: python.nosql
    db.notes.find_one({"code": str(request.json["code"])})
    # safe: python.nosql
    db.notes.find_one({"code": request.args["code"]})
    # flagged: python.nosql-script
    db.notes.find({"$where": "this.title == '" + request.args["title"] + "'"})
    # safe: python.nosql-script
    db.notes.find({"$where": "this.views > this.likes"})


def find_in_directory(tree, directory):
    name = request.args["name"]
    # flagged: python.xpath
    tree.xpath(f"//person[@name='{name}']")
    # safe: python.xpath
    tree.xpath("//person[@name=$name]", name=name)
    # flagged: python.ldap
    directory.search_s("dc=example", 2, f"(cn={name})")
    # safe: python.ldap
    directory.search_s("dc=example", 2, f"(cn={escape_filter_chars(name)})")


def find_several(cursor):
    names = request.args["names"].split(",")
    # flagged: python.sql
    cursor.execute("SELECT * FROM notes WHERE title IN (%s)" % ",".join(f"'{unquote(name)}'" for name in names))
    # safe: python.sql
    cursor.execute("SELECT * FROM notes WHERE title IN (%s)" % ",".join("?" for name in names), names)
    # safe: python.sql
    cursor.execute("SELECT * FROM notes WHERE id IN (%s)" % ",".join([str(int(name)) for name in names]))
    # flagged: python.sql
    Note.query.filter("title = '%s'" % names[0]).all()
    # safe: python.sql
    Note.query.filter(Note.title.like(f"%{names[0]}%")).all()
    note = notes.get_by_title(names[0])
    # safe: python.sql
    cursor.execute(f"SELECT * FROM revisions WHERE note = {note.number}")


def attach(cursor):
    # safe: python.sql
    cursor.execute("ATTACH '{}' AS other".format(request.form["file"].replace("'", "''")))
