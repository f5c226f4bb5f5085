"""Taking and serving avatars and logos."""

import hashlib
from collections.abc import Sequence

from starlette.responses import Response

from thespider.server.errors import bad_request
from thespider.server.http.access import MIB
from thespider.server.http.request import Request
from thespider.server.images import Image

STILL_IMAGES = ("image/png", "image/jpeg", "image/webp")
IMAGE_BODY = 8 * MIB  # above an image's own limit, which clients expect to be refused with 400, not 413


async def uploaded_image(request: Request, media_types: Sequence[str]) -> Image:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type not in media_types:
        names = ", ".join(allowed.removeprefix("image/").upper() for allowed in media_types)
        raise bad_request(f"The image must be one of {names}, not {media_type[:100] or 'a file of no type'}")
    content = await request.body()
    if not 0 < len(content) <= MIB:
        raise bad_request("The image must not be empty, or larger than 1 MiB")
    return Image(media_type, content)


def image_response(request: Request, image: Image, cache_control: str) -> Response:
    tag = f'"{hashlib.sha256(image.content).hexdigest()[:32]}"'
    headers = {"ETag": tag, "Cache-Control": cache_control}
    if tag in request.headers.get("if-none-match", ""):
        return Response(None, 304, headers)
    return Response(image.content, 200, headers, image.media_type)
