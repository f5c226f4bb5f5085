"""A real SMTP server on loopback."""

import email.policy
import queue
import re
import socket

from aiosmtpd.controller import Controller


class Mailbox:
    """Keeps what it is sent, except that it refuses recipients at `refused.example`."""

    def __init__(self, **options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.messages = queue.Queue()
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, **options)

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *error):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.endswith("@refused.example"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.put(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def next_link(self, recipient):
        self.last = self.messages.get(timeout=30)
        assert self.last["To"] == recipient
        return re.search(r"https?://\S+", self.last.get_content())[0]
