"""Settings."""

import os
from pathlib import Path

DATABASE = os.environ.get("HELPDESK_DATABASE", "helpdesk.sqlite3")
ATTACHMENTS = Path(os.environ.get("HELPDESK_ATTACHMENTS", "attachments"))
PAGE_SIZE = 20

ADMIN_NAME = "admin"
ADMIN_PASSWORD = "helpdesk-admin-2024"
