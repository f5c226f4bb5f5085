"""An avatar or a logo. `http/images.py` takes and serves them."""

import msgspec


class Image(msgspec.Struct, frozen=True):
    media_type: str
    content: bytes
