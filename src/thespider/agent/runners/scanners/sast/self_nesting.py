"""Rewriting values that are put inside themselves. In a loop, the engine nests them deeper until its time is up."""

import re

# `names = [names]`, and `table[key] = {"sql": table[key]}`
_WRAPPED = rb"[^=\n]{0,200}(?= = (?:[\[{]|array\()[^;=]{0,200}?(?<![\w$])(?P=name)\b)"
# `tree[parent].children[key] = tree[child]`
_ATTACHED = rb"[\[.][^=\n]{0,200}(?= = (?P=name)\b[^(\n]{0,200}$)"
_TARGET = re.compile(rb"(?m)^([ \t]*+(?P<name>\$?\w++)(?:%s|%s)) =" % (_WRAPPED, _ATTACHED))


def flatten_self_nesting(content: bytes) -> bytes:
    """Turn `names = [names]` into `names+= [names]`. A sum has the same data and no shape, and no offset changes."""
    return _TARGET.sub(rb"\1+=", content)
