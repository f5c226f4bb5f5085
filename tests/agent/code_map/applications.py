"""Small applications, each written as one text in which a line `--- path` starts a file."""

import re
from textwrap import dedent

from thespider.agent.code_map.grammars import grammar_of
from thespider.agent.code_map.graph import CodeMap, read_file


def files_of(text):
    _, *parts = re.split(r"(?m)^--- (\S+)\n", dedent(text))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def map_of(text):
    files = {path: content.encode() for path, content in files_of(text).items()}
    read = {path: read_file(path, content) for path, content in files.items() if grammar_of(path)}
    return CodeMap(read, {"example.com/shop": ""}, sorted(files), files.__getitem__)
