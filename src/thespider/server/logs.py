"""The server's log."""

import logging


def set_up_logs() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("thespider").setLevel(logging.INFO)
