"""The names of time zones, and the zone that an account starts with."""

import functools
from importlib import resources
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_value
from thespider.server.settings import time_zone_setting


@functools.cache
def _zones_by_lower_name() -> dict[str, str]:
    names = resources.files("tzdata").joinpath("zones").read_text("utf-8").split()
    return {name.lower(): name for name in names if name != "Factory"}


def _require_zone(name: str) -> str:
    zone = _zones_by_lower_name().get(name.lower())
    if zone is None:
        raise ValueError("must be an IANA time zone, such as Europe/Berlin")
    return zone


Zone = Annotated[str, AfterValidator(_require_zone)]


def detect_system_zone() -> str | None:
    """Return this computer's zone, or None if it is unknown or UTC, which containers have wherever their users are."""
    name = time_zone_setting() or "/etc/localtime"
    if name.startswith("/"):  # it leads to a file like /usr/share/zoneinfo.default/Europe/Berlin
        after_zoneinfo = str(Path(name).resolve()).rpartition("/zoneinfo")[2]
        name = after_zoneinfo.partition("/")[2]
    zone = _zones_by_lower_name().get(name.lower())
    return None if zone in ("UTC", "Etc/UTC") else zone


async def set_default_zone(db: Db, user_id: str, zone: str) -> bool:
    """Give the account that zone, unless it has one or its owner chose to have none. Return whether it was set."""
    query = """
        UPDATE users SET timezone = $2, updated_at = now()
        WHERE id = $1 AND timezone IS NULL AND NOT timezone_chosen RETURNING true"""
    return bool(await fetch_value(db, bool | None, query, user_id, zone))
