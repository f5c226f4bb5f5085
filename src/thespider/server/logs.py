"""The server's log: one JSON object a line on stderr, with secrets masked."""

import json
import logging
from datetime import UTC, datetime


class _Formatter(logging.Formatter):
    """Masks messages and tracebacks, which may hold a request's text. A record's `fields` are ours and hold none."""

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        line = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        if fields := getattr(record, "fields", None):
            return json.dumps(line | fields)
        from thespider.formats.secrets.masking import mask

        if record.exc_info:
            line["error"] = self.formatException(record.exc_info)
        return json.dumps({key: mask(text) for key, text in line.items()})


def set_up_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("thespider").setLevel(logging.INFO)
