"""Serving the assets."""

from pathlib import PurePath

from starlette.responses import Response

from thespider.server.errors import not_found
from thespider.server.http.access import PUBLIC
from thespider.server.http.router import Router
from thespider.server.web.assets import assets, version

router = Router(documented=False)

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml", ".woff2": "font/woff2"}


@router.get("/static/{wanted}/{name}", PUBLIC)
async def get_asset(wanted: str, name: str) -> Response:
    if name not in assets():
        raise not_found("File")
    # During an upgrade a page may come from one version's server and its assets from another's.
    lifetime = "public, max-age=31536000, immutable" if wanted == version() else "no-store"
    return Response(assets()[name], 200, {"Cache-Control": lifetime}, _TYPES.get(PurePath(name).suffix, "text/plain"))
