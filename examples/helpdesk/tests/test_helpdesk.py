"""What the helpdesk must keep doing while its flaws are fixed."""

import json
import unittest

from helpdesk import accounts, store
from helpdesk.web import Application


class HelpdeskTest(unittest.TestCase):
    def setUp(self):
        self.app = Application(store.connect(":memory:"))
        self.addCleanup(self.app.db.close)
        self.token = self.join("customer")

    def call(self, route, token=None, **values):
        return json.loads(self.app.handle(route, values, token)[2])

    def join(self, name):
        self.call("POST /signup", name=name, password=name)
        return self.call("POST /login", name=name, password=name)["token"]

    def test_a_wrong_password_is_refused(self):
        self.assertEqual(self.call("POST /login", name="customer", password="other"), "wrong name or password")

    def test_a_customer_reads_their_ticket(self):
        ticket = self.call("POST /tickets", self.token, subject="Printer", body="It jams.")
        self.assertIn(b"It jams.", self.app.handle("GET /ticket", ticket, self.token)[2])

    def test_a_search_finds_only_the_customers_own_tickets(self):
        self.call("POST /tickets", self.token, subject="Printer jams", body="")
        self.call("POST /tickets", self.token, subject="Screen flickers", body="")
        self.call("POST /tickets", self.join("other"), subject="Printer smokes", body="")
        self.assertEqual(self.call("GET /tickets", self.token, q="Printer"), [{"id": 1, "subject": "Printer jams"}])

    def test_only_an_agent_computes_a_report(self):
        accounts.sign_up(self.app.db, "agent", "agent", role="agent")
        token = accounts.log_in(self.app.db, "agent", "agent")
        self.assertEqual(self.call("GET /admin/report", token, formula="users * 2 + tickets"), 6)
        self.assertEqual(self.call("GET /admin/report", self.token, formula="users"), "for agents only")
