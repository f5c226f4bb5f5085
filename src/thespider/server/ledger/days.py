"""Calendar days in a user's time zone. Python's zone data decides, since PostgreSQL's may lack a name."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from thespider.server.caller import Caller

DAY = timedelta(days=1)


def get_zone(caller: Caller) -> tzinfo:
    return ZoneInfo(caller.timezone) if caller.timezone else UTC


def today(zone: tzinfo) -> date:
    return datetime.now(zone).date()


def day_start(day: date, zone: tzinfo, *, later: int = 0) -> datetime:
    """The first instant of the day, or of one some days later. The calendar's very ends are moved in, to fit."""
    inside = min(max(day, date(2, 1, 1)), date(9998, 12, 31))
    return datetime.combine(inside + later * DAY, time(), zone).astimezone(UTC)
