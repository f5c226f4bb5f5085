import os
from pathlib import Path

from flask import request, send_file, send_from_directory
from lxml import etree
from werkzeug.utils import secure_filename


def download():
    name = request.args["name"]
    # flagged: python.path
    open(os.path.join("reports", name))
    # flagged: python.path
    (Path("reports") / name).read_text()
    # flagged: python.path
    send_file("reports/" + name)
    # safe: python.path
    send_from_directory("reports", name)
    # safe: python.path
    open(os.path.join("reports", os.path.basename(name)))


def download_inside_folder():
    path = (REPORTS / request.args["name"]).resolve()
    if not path.is_relative_to(REPORTS):
        abort(404)
    # safe: python.path
    return path.read_text()


def store_attachment():
    attachment = request.files["attachment"]
    # flagged: python.upload, python.path
    attachment.save(os.path.join("static", attachment.filename))


def store_picture():
    picture = request.files["picture"]
    if picture.filename.endswith(".png"):
        # safe: python.upload, python.path
        picture.save(os.path.join("static", secure_filename(picture.filename)))


def read_feed():
    # flagged: python.xml-entities
    etree.XMLParser(resolve_entities=True)
    # safe: python.xml-entities
    parser = etree.XMLParser(load_dtd=True, resolve_entities=False)
    # flagged: python.xml
    etree.fromstring(request.data)
    # safe: python.xml
    etree.fromstring(request.data, parser)


def read_chapter():
    book_id = request.args["book"]
    # safe: python.path
    open(library.get_book(book_id).path)
