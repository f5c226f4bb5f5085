import html
import os
import traceback

from django.http import HttpResponse
from flask import jsonify, render_template, request
from jinja2 import Environment

# flagged: python.autoescape-off
pages = Environment(autoescape=False)
# safe: python.autoescape-off
mails = Environment(autoescape=True)


@app.route("/hello")
def hello():
    name = request.args["name"]
    if name == "plain":
        # flagged: python.xss
        return "Hello " + request.args["title"]
    if name == "escaped":
        # safe: python.xss
        return f"<p>Hello {html.escape(name)}</p>"
    if name == "json":
        # safe: python.xss
        return {"hello": name}
    # safe: python.xss
    return render_template("hello.html", name=name)


def search(request):
    # flagged: python.xss
    page = "<h1>Results for %s</h1>" % request.GET["term"]
    return HttpResponse(page)


def echo(request):
    # flagged: python.xss
    HttpResponse(request.GET["text"])
    # safe: python.xss
    HttpResponse(request.GET["text"], content_type="text/plain")


@app.route("/report")
def report():
    try:
        return build_report()
    except QuotaError as refusal:
        # safe: python.error-details
        return jsonify(error=str(refusal)), 429
    except OSError:
        # flagged: python.error-details
        return traceback.format_exc(), 500
    except Exception as error:
        # flagged: python.error-details
        return jsonify(error=str(error)), 500


def describe(user):
    if user.is_new:
        # flagged: python.secret-in-reply
        return {"name": user.name, "password": user.password}
    # safe: python.secret-in-reply
    return {"name": user.name}


def status():
    # flagged: python.secret-in-reply
    return jsonify(dict(os.environ))


def list_comments(cursor):
    for row in cursor.fetchall():
        # flagged: python.stored-xss
        items.append(f"<li>{row[0]}</li>")
        # safe: python.stored-xss
        items.append(f"<li>{html.escape(row[0])}</li>")


def sign(member):
    # flagged: python.marked-safe
    mark_safe(member.bio)
    # safe: python.marked-safe
    mark_safe(escape(member.bio))


@app.errorhandler(Exception)
def fail(problem):
    # flagged: python.error-details
    return jsonify(error=str(problem)), 500


class MemberSerializer(serializers.ModelSerializer):
    class Meta:
        # flagged: python.secret-in-reply
        fields = ["name", "password"]


def plain_text():
    # safe: python.xss
    return Markup(request.form["text"]).unescape()
