"""Tests against a real instance. `go test ./e2e -run Python` starts one, and runs them."""

import os
import threading
import time
import unittest
import uuid

from interlock import Client, NotRun, Problem, Refused, Unfinished

URL, KEY = os.environ["INTERLOCK_URL"], os.environ["INTERLOCK_KEY"]


class ClientTest(unittest.TestCase):
    def setUp(self):
        self.runs = []
        self.session = self.connect(URL, KEY).session(uuid.uuid4().hex, uuid.uuid4().hex)

    def connect(self, url, key):
        client = Client(url, key)
        self.addCleanup(client.close)
        return client

    def tool(self, arguments, key):
        self.runs.append(arguments)
        return {"card": "4111 1111 1111 1111"}

    def test_text_is_screened(self):
        self.assertEqual(self.session.message("请问退款几天到账？")["text"], "请问退款几天到账？")
        items = [
            {"id": status, "kind": "document", "text": "Hello.", "status": status} for status in ("published", "draft")
        ]
        self.assertEqual([item["id"] for item in self.session.context(items)], ["published"])

    def test_stream_equals_whole(self):
        text = "Your card 4111 1111 1111 1111 was charged today."
        pieces = list(self.session.stream(text[i : i + 5] for i in range(0, len(text), 5)))
        self.assertGreater(len(pieces), 1)
        self.assertNotIn("4111", "".join(pieces))
        self.assertEqual("".join(pieces), self.session.output(text))

    def test_action_runs_once(self):
        for _ in range(2):
            self.assertNotIn("4111", self.session.call("note", {"n": 1}, self.tool, action_id="a")["card"])
        self.assertEqual(self.runs, [{"n": 1}])

    def test_unknown_tool_does_not_run(self):
        with self.assertRaises(Refused) as caught:
            self.session.call("nothing", {}, self.tool)
        self.assertEqual((caught.exception.codes, self.runs), (["unknown_tool"], []))

    def test_user_confirms(self):
        with self.assertRaises(Refused) as caught:
            self.session.call("cancel", {"n": 1}, self.tool, confirm=lambda summary: False)
        self.session.call("cancel", {"n": 2}, self.tool, confirm=lambda summary: "cancel" in summary)
        self.assertEqual((caught.exception.codes, self.runs), (["approval_rejected"], [{"n": 2}]))

    def test_waits_for_an_approver(self):
        def approve():
            approver = Client(URL, os.environ["APPROVER_KEY"])
            while not (waiting := approver.request("/v1/approvals")["approvals"]):
                time.sleep(0.05)
            self.runs.append("approved")
            approver.request("/v1/approvals/" + waiting[0]["id"], {"decision": "approve"})
            approver.close()

        threading.Thread(target=approve, daemon=True).start()
        self.session.call("refund", {}, self.tool, confirm=lambda summary: True)
        self.assertEqual(self.runs, ["approved", {}])

    def test_only_a_sure_failure_frees_the_action(self):
        def raising(error):
            def tool(arguments, key):
                raise error

            return tool

        for error in (NotRun, TimeoutError):
            with self.assertRaises(error):
                self.session.call("note", {}, raising(error), action_id="a")
        with self.assertRaises(Unfinished) as caught:
            self.session.call("note", {}, self.tool, action_id="a")
        self.assertEqual((caught.exception.state, self.runs), ("unknown", []))

    def test_lost_replies(self):
        session = self.connect(os.environ["LOSSY_URL"], KEY).session(uuid.uuid4().hex, "ann")
        session.call("note", {"n": 1}, self.tool, action_id="lost-1")
        self.assertEqual(session.call("pay", {"order": "A"}, self.tool, action_id="lost-2"), "paid")
        self.assertEqual(self.runs, [{"n": 1}])

    def test_no_verdict_is_an_error(self):
        with self.assertRaises(Problem) as caught:
            self.connect(URL, "not a key").session("s", "ann").call("note", {}, self.tool)
        self.assertEqual((caught.exception.status, self.runs), (401, []))
