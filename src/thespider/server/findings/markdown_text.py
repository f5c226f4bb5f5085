"""A finding's text, made fit for a report that may leave the instance."""

import re
from typing import Any

from thespider.formats.secrets.masking import make_masker
from thespider.schemas.text import printable

# For `findings f`: its reports' citations. Their code tells which words of the title are secrets.
CITATIONS = """(SELECT coalesce(json_agg(convert_from(body, 'UTF8')::json -> 'files'), '[]')
                FROM reports WHERE id = ANY (f.current_reports[:5]))"""

# What starts Markdown or an automatic link. A template's output escaping sees to `<`, `>` and `&`.
_ACTIVE = re.compile(
    r"[\\`*\[\]|~#@]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=/)/|(?<=www)\.|(?<=\d)[.)](?= |$)", re.IGNORECASE
)
MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


def escape_markdown(text: str) -> str:
    """One line that Markdown shows as it is."""
    return _ACTIVE.sub(r"\\\g<0>", printable(" ".join(text.split())))


def escape_title(title: str, citations: list[list[dict[str, Any]] | None]) -> str:
    """With secrets masked, and without the backticks that models put around code."""
    code = [cited.get(part) or "" for files in citations for cited in files or () for part in ("quote", "excerpt")]
    return escape_markdown(make_masker([*code, title])(title)[:300].replace("`", ""))
