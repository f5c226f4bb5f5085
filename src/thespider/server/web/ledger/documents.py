"""A report's Markdown as a part of a page."""

import re

from markupsafe import Markup

from thespider.server.reports.rendering.front_matter import strip_front_matter
from thespider.server.reports.rendering.pool import run_task
from thespider.server.reports.rendering.tasks import RenderError, ToHtml

# The sanitiser writes every tag this way, and escapes each `<` of the text and each `"` of a value.
_TAG = re.compile(r'<([a-z0-9]+)((?: [a-z-]+="[^"]*")*)>')
_ATTRIBUTE = re.compile(r' ([a-z-]+)="([^"]*)"')


def _fitted(found: re.Match[str]) -> str:
    """The pages' policy would block images and `style`, and wide blocks must scroll by keyboard."""
    name, attributes = found[1], dict(_ATTRIBUTE.findall(found[2]))
    if name == "img":
        return f"<em>[{attributes.get('alt', '').replace('<', '&lt;') or 'Image'}]</em>"
    if name in ("th", "td") and "style" in attributes:
        return f'<{name} data-align="{attributes["style"].partition(":")[2]}">'
    added = {"input": ' aria-label="Done"', "table": ' tabindex="0"', "pre": ' tabindex="0"'}
    return f"<{name}{found[2]}{added.get(name, '')}>"


async def document_html(markdown: str) -> Markup:
    """Hold no database connection meanwhile."""
    text = strip_front_matter(markdown)
    try:
        return Markup(_TAG.sub(_fitted, await run_task(ToHtml(text))))
    except RenderError as error:
        return Markup('<p class="notice">This is shown as plain text: {}.</p><pre tabindex="0">{}</pre>').format(
            error, text
        )
