"""The names of time zones, and the zone that an account starts with."""

import functools
from importlib import resources
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from thespider.server.db.pool import Db
from thespider.server.settings import time_zone_setting


@functools.cache
def _zones() -> dict[str, str]:
    names = resources.files("tzdata").joinpath("zones").read_text("utf-8").split()
    return {name.lower(): name for name in names if name != "Factory"}


def _zone(name: str) -> str:
    if zone := _zones().get(name.lower()):
        return zone
    raise ValueError("must be an IANA time zone, such as Europe/Berlin")


Zone = Annotated[str, AfterValidator(_zone)]


def zone_of_this_computer() -> str | None:
    """None for UTC too: containers have it wherever their users are."""
    setting = time_zone_setting() or "/etc/localtime"
    if setting.startswith("/"):
        setting = str(Path(setting).resolve()).rpartition("/zoneinfo")[2].partition("/")[2]
    zone = _zones().get(setting.lower())
    return None if zone in ("UTC", "Etc/UTC") else zone


async def set_default_zone(db: Db, user_id: str, zone: str) -> bool:
    """Give the account that zone, unless it has one or its owner chose to have none. Says whether it did."""
    query = """UPDATE users SET timezone = $2, updated_at = now()
               WHERE id = $1 AND timezone IS NULL AND NOT timezone_chosen RETURNING true"""
    return bool(await db.fetchval(query, user_id, zone))
