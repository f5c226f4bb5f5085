"""A report's Markdown as HTML that is safe to put in a page. This runs in a renderer process."""

import re

import nh3
from markdown_it import MarkdownIt

from thespider.formats.secret_search import find_secrets
from thespider.formats.secrets import MASK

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
    for secret in find_secrets(quoted):
        hidden[secret.start : secret.end] = "\0" * (secret.end - secret.start)
    lines = zip(markdown.split("\n"), "".join(hidden).split("\n"), strict=True)
    return "\n".join(re.sub("\0+", MASK, masked) if "\0" in masked else line for line, masked in lines)
