import base64
import importlib
import os
import pickle
import re
import shlex
import subprocess
from http.server import BaseHTTPRequestHandler

import yaml
from flask import render_template_string, request


def convert():
    name = request.form["name"]
    # flagged: python.command
    os.system("convert " + name)
    # flagged: python.command
    subprocess.run(f"convert {name}", shell=True, check=True)
    # flagged: python.command
    subprocess.run(["sh", "-c", "convert " + name])
    # safe: python.command
    subprocess.run(["convert", name])
    # safe: python.command
    os.system("convert " + shlex.quote(name))


async def calculate(request):
    body = await request.json()
    # flagged: python.code
    eval(body["formula"])
    # safe: python.code
    eval("width * 2", {"width": body["width"]})
    # flagged: python.reflection
    importlib.import_module(body["plugin"])
    # safe: python.reflection
    importlib.import_module(PLUGINS.get(body["plugin"]))
    # flagged: python.regex
    re.search(body["term"], TEXT)
    # safe: python.regex
    re.search(re.escape(body["term"]), TEXT)


def greet():
    # flagged: python.template
    render_template_string("Hello " + request.args["name"])
    # safe: python.template
    render_template_string("Hello {{ name }}", name=request.args["name"])


def restore():
    # flagged: python.deserialization
    pickle.loads(base64.b64decode(request.cookies["cart"]))
    # flagged: python.deserialization
    yaml.load(request.data, Loader=yaml.Loader)
    # safe: python.deserialization
    yaml.load(request.data, Loader=yaml.SafeLoader)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = parse_qs(urlparse(self.path).query)
        # flagged: python.header
        self.send_header("Content-Language", query["language"][0])
        # safe: python.header
        self.send_header("Content-Length", len(query))


# flagged: python.slow-regex
WORDS = re.compile(r"^(\w+\s?)*$")
# safe: python.slow-regex
SLUG = re.compile(r"^[a-z]+(-[a-z]+)*$")

ADDRESS = r"^([\w.]*[a-z0-9])+@"


def is_address(text):
    # flagged: python.slow-regex
    return re.match(ADDRESS, text)


def pad():
    width = int(request.args["width"])
    # flagged: python.unbounded-size
    "-" * width
    # safe: python.unbounded-size
    "-" * min(width, 80)


def resolve_uptime(root, info, **arguments):
    # flagged: python.command
    return os.popen("uptime " + arguments["flags"])


def run_words():
    words = ["convert", request.args["name"]]
    # safe: python.command
    subprocess.run(words)
