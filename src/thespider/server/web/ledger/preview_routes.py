"""The editors' preview."""

from thespider.server.http.access import COOKIE
from thespider.server.http.call import Call
from thespider.server.http.router import Router
from thespider.server.reporting.drafts import preview_draft
from thespider.server.reporting.report_wire import Preview, UnnamedDraft
from thespider.server.web.ledger.documents import document_html

router = Router(documented=False)


@router.post("/reports/preview", COOKIE)
async def preview_as_html(call: Call, body: UnnamedDraft) -> Preview:
    """As the API's preview, but `content` is HTML."""
    preview = await preview_draft(call, body)
    return preview | {"content": str(await document_html(preview["content"]))}
