"""What one server process shares between its requests and jobs."""

from dataclasses import dataclass, field

from thespider.server.db.notifications import Notifications
from thespider.server.db.pool import Database
from thespider.server.settings import Settings


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    hints: Notifications = field(default_factory=Notifications)
