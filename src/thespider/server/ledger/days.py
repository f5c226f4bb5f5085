"""Calendar days in a user's time zone. Python's zone data decides, since PostgreSQL's may lack a name."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from thespider.server.caller import Caller

DAY = timedelta(days=1)

# A year inside the calendar's ends, so that no zone's offset overflows a datetime.
_FIRST_DAY = date(2, 1, 1)
_LAST_DAY = date(9998, 12, 31)


def get_zone(caller: Caller) -> tzinfo:
    return ZoneInfo(caller.timezone) if caller.timezone else UTC


def today(zone: tzinfo) -> date:
    return datetime.now(zone).date()


def day_start(day: date, zone: tzinfo, *, later: int = 0) -> datetime:
    """Return the first instant of the day, or of the one that is `later` days after it."""
    clamped = min(max(day, _FIRST_DAY), _LAST_DAY)
    return datetime.combine(clamped + later * DAY, time(), zone).astimezone(UTC)
