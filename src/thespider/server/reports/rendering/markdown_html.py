"""A report's Markdown as HTML that is safe to put in a page. This runs in a renderer process."""

import re

import nh3
from markdown_it import MarkdownIt

from thespider.formats.secrets.masking import MASK
from thespider.formats.secrets.search import find_secrets
from thespider.server.findings.markdown_text import MARKDOWN_ESCAPE

_MARKDOWN = MarkdownIt("gfm-like2", {"alerts": False})
for _rule in ("html_block", "html_inline"):
    _MARKDOWN.add_render_rule(_rule, lambda *_: "")
assert _MARKDOWN.linkify
_MARKDOWN.linkify.set({"fuzzy_link": False})  # or `setup.py` would link to Paraguay

_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | {"input"},
    attributes=nh3.ALLOWED_ATTRIBUTES | {"input": {"type", "checked", "disabled"}, "td": {"style"}, "th": {"style"}},
    filter_style_properties={"text-align"},
    url_schemes={"http", "https", "mailto", "data"},  # the parser lets only images through as `data:`
    link_rel="noopener noreferrer nofollow",
)


def to_html(markdown: str, *, public: bool) -> str:
    return _CLEANER.clean(_MARKDOWN.render(_without_secrets(markdown) if public else markdown))


def _without_secrets(markdown: str) -> str:
    """Less eager than `mask`, which would also hide the ids in people's links to documents."""
    quoted = markdown.replace("&#34;", '"').replace("&#39;", "'")  # as they were before the template escaped them
    hidden = list(quoted)
    spans = [(secret.start, secret.end) for secret in find_secrets(quoted)]
    # An escape's backslash would break a secret's pattern, so look again without them.
    if backslashes := {escape.start() for escape in MARKDOWN_ESCAPE.finditer(quoted)}:
        unescaped = MARKDOWN_ESCAPE.sub(r"\1", quoted)
        places = [place for place in range(len(quoted)) if place not in backslashes]  # of its characters, in `quoted`
        spans += [(places[secret.start], places[secret.end - 1] + 1) for secret in find_secrets(unescaped)]
    for start, end in spans:
        hidden[start:end] = "\0" * (end - start)
    lines = zip(markdown.split("\n"), "".join(hidden).split("\n"), strict=True)
    return "\n".join(_with_masks(masked) if "\0" in masked else line for line, masked in lines)


def _with_masks(line: str) -> str:
    """A mask is in brackets, so a parenthesis right after it would make a link."""
    return re.sub("\0+", MASK, line.replace("\0(", "\0 ("))
