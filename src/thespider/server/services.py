"""What one server process shares between its requests and jobs."""

import msgspec

from thespider.server.db.notifications import Notifications
from thespider.server.db.pool import Database
from thespider.server.settings import Settings


class Services(msgspec.Struct, frozen=True):
    settings: Settings
    database: Database
    notifications: Notifications = msgspec.field(default_factory=Notifications)
