"""A client for Interlock in one file, on the standard library of Python 3.10 or later.

    session = Client("http://127.0.0.1:8080", platform_key).session("chat-1", "ann")
    text = session.message("Refund order A-1001, please.")["text"]
    result = session.call("refund_order", {"order_id": "A-1001"}, run=refund, confirm=ask)
    for piece in session.stream(model_tokens):
        print(piece, end="")

It fails closed. A step that may not go on raises Refused, and one that got no
verdict raises Problem.
"""

from __future__ import annotations

import json
import random
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Literal, TypeAlias, TypedDict, cast
from urllib.parse import quote, urlsplit

JSON: TypeAlias = "bool | int | float | str | Sequence[JSON] | Mapping[str, JSON] | None"
Object: TypeAlias = Mapping[str, JSON]
State: TypeAlias = Literal["pending", "executing", "succeeded", "failed", "unknown"]


class Reason(TypedDict):
    """One ground for a decision. The message is safe to show the model."""

    code: str
    message: str
    rule: str


class Approval(TypedDict):
    """Whom to ask, and what to show them."""

    id: str
    by: Literal["user", "approver"]
    needed: int
    expires_at: str
    summary: str


class Action(TypedDict, total=False):
    """Where the action of a call stands."""

    state: State
    attempt: int
    idempotency_key: str
    released_to: str
    run_by_gate: bool


class Verdict(TypedDict, total=False):
    """The answer to a step. Use its content in place of what was sent."""

    decision: Literal["allow", "deny", "require_approval", "duplicate"]
    reasons: list[Reason]
    text: str
    items: list[Object]
    dropped: list[Object]
    tools: list[str]
    arguments: Object
    result: JSON
    approval: Approval
    action: Action
    carry: str
    record: str


# A tool takes the arguments that were released, and the idempotency key.
Tool: TypeAlias = Callable[[Object, str], JSON]
# Confirm shows the user a summary and returns their answer. Never ask the model.
Confirm: TypeAlias = Callable[[str], bool]


class Problem(Exception):
    """There is no verdict. The status is 0 if no answer came."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(f"{detail} (status {status})")
        self.status = status


class Refused(Exception):
    """The step may not go on. Its text is safe to show the model."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(" ".join(reason["message"] for reason in verdict["reasons"]))
        self.verdict = verdict
        self.codes = [reason["code"] for reason in verdict["reasons"]]


class NotRun(Exception):
    """A tool raises this when it is sure that it had no effect."""


class Unfinished(Exception):
    """A tool that the gate ran, or an earlier release of the action, did not succeed."""

    def __init__(self, verdict: Verdict) -> None:
        self.state = verdict["action"]["state"]
        self.result = verdict.get("result")
        super().__init__(f"the state of the action is {self.state}")


class Client:
    """Talks to one gateway with a platform key. Threads may share it."""

    def __init__(self, url: str, key: str, *, attempts: int = 4, timeout: float = 90) -> None:
        self._url = urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.netloc:
            raise ValueError("the URL must begin with http:// or https://")
        self._key, self._attempts, self._timeout = key.strip(), attempts, timeout
        self._local = threading.local()

    def session(self, session_id: str, user_id: str, **attributes: str) -> Session:
        """Attributes are those of an event, such as agentid and roles."""
        return Session(self, {**attributes, "sessionid": session_id, "userid": user_id})

    def request(self, path: str, body: Object | None = None, kind: str = "application/json") -> Object:
        """Makes a request that is safe to repeat, until it is answered."""
        encoded = None if body is None else json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
        for attempt in range(1, self._attempts):
            try:
                return self._try(path, encoded, kind)
            except _Passing as passing:
                time.sleep(passing.wait + random.uniform(0, 0.05 * 2 ** min(attempt, 6)))
        return self._try(path, encoded, kind)

    def close(self) -> None:
        """Closes this thread's connection. The next request opens another."""
        self._connection().close()

    def _connection(self) -> HTTPConnection:
        if not hasattr(self._local, "connection"):
            connect = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
            self._local.connection = connect(self._url.netloc, timeout=self._timeout)
        return cast(HTTPConnection, self._local.connection)

    def _try(self, path: str, body: bytes | None, kind: str) -> Object:
        connection = self._connection()
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": kind}
        try:
            connection.request("GET" if body is None else "POST", self._url.path.rstrip("/") + path, body, headers)
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        except (OSError, HTTPException) as error:
            connection.close()
            raise _Passing(0, f"Interlock did not answer: {error}", "") from error
        try:
            answer = json.loads(text)
        except ValueError:
            answer = None  # a proxy's answer may be anything
        if response.status == HTTPStatus.OK and isinstance(answer, dict):
            return answer
        detail = str(answer.get("detail")) if isinstance(answer, dict) else "the answer is not Interlock's"
        if response.status == HTTPStatus.TOO_MANY_REQUESTS or response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise _Passing(response.status, detail, response.headers.get("Retry-After", ""))
        raise Problem(response.status, detail)


class _Passing(Problem):
    """A problem that another try may not meet."""

    def __init__(self, status: int, detail: str, retry_after: str) -> None:
        super().__init__(status, detail)
        self.wait = int(retry_after) if retry_after.isdecimal() else 0


@dataclass(frozen=True)
class Session:
    """One conversation of one user."""

    client: Client
    attributes: Mapping[str, str]

    def send(self, kind: str, data: Object, event_id: str | None = None) -> Verdict:
        """Returns the verdict on one step, whatever it is. A retry keeps the id, so it counts once."""
        event: Object = {
            **self.attributes,
            "specversion": "1.0",
            "id": event_id or uuid.uuid4().hex,
            "source": "python",
            "type": f"interlock.{kind}.v1",
            "data": data,
        }
        answer = self.client.request("/v1/events", event, "application/cloudevents+json")
        if answer.get("type") != "interlock.verdict.v1":
            raise Problem(HTTPStatus.OK, "the answer is not a verdict")
        return cast(Verdict, answer["data"])

    def message(self, text: str, facts: Sequence[str] = ()) -> Verdict:
        """Judges what the user said. The verdict has the text and the tools for the model."""
        return _allowed(self.send("message", {"text": text, "facts": facts}))

    def context(self, items: Sequence[Object]) -> list[Object]:
        """Returns those of the retrieved items that the model may read."""
        return _allowed(self.send("context", {"items": items})).get("items", [])

    def output(self, text: str) -> str:
        """Returns a whole reply as the user may read it."""
        return _allowed(self.send("output", {"text": text}))["text"]

    def stream(self, pieces: Iterable[str]) -> Iterator[str]:
        """Redacts a reply as it flows. What may be the start of a secret waits for the next piece."""
        carry: dict[str, str] = {}
        for piece in pieces:
            verdict = _allowed(self.send("output", {"text": piece, "partial": True, **carry}))
            carry = {"carry": verdict["carry"]} if "carry" in verdict else {}
            if verdict["text"]:
                yield verdict["text"]
        if rest := _allowed(self.send("output", {"text": "", **carry}))["text"]:
            yield rest

    def call(
        self,
        tool: str,
        arguments: Object,
        run: Tool | None = None,
        *,
        confirm: Confirm | None = None,
        action_id: str | None = None,
    ) -> JSON:
        """Runs a tool at most once if it may, and returns the result as the model may read it.

        It waits for any approval; without confirm, an approver must answer for the user too.
        Leave out run for a tool that the gate runs. Give the same action_id when a task is retried.
        """
        action_id = action_id or uuid.uuid4().hex
        call: Object = {"action_id": action_id, "tool": tool, "arguments": arguments}
        while (verdict := self._release(call))["decision"] == "require_approval":
            self._settle(verdict["approval"], confirm)
        if verdict["decision"] != "duplicate" and not _allowed(verdict)["action"].get("run_by_gate"):
            return self._run(run, action_id, verdict)
        if verdict["action"]["state"] != "succeeded":
            raise Unfinished(verdict)
        return verdict.get("result")

    def _release(self, call: Object) -> Verdict:
        """Sends a call, and recovers if it was released to us and only the reply was lost."""
        event_id = uuid.uuid4().hex
        while True:
            verdict = self.send("tool.call", call, event_id)
            action = verdict.get("action", {})
            if verdict["decision"] != "duplicate" or action.get("released_to") != event_id:
                return verdict
            if not action.get("run_by_gate"):
                # Nothing has run, so the action may be judged again.
                self._report(call["action_id"], action, "failed")
                event_id = uuid.uuid4().hex
            elif action["state"] == "executing":
                time.sleep(1)
            else:
                return verdict

    def _settle(self, approval: Approval, confirm: Confirm | None) -> None:
        path = "/v1/approvals/" + quote(approval["id"], safe="")
        if approval["by"] == "user" and confirm:
            decision = "approve" if confirm(approval["summary"]) else "reject"
            self.client.request(path, {"decision": decision, "user": self.attributes["userid"]})
        while self.client.request(path + "?wait=30s")["state"] == "pending":
            pass

    def _run(self, run: Tool | None, action_id: str, released: Verdict) -> JSON:
        action = released["action"]
        if run is None:
            self._report(action_id, action, "failed")
            raise TypeError("the gate does not run this tool, so call needs run")
        try:
            result = run(released["arguments"], action["idempotency_key"])
        except BaseException as error:
            # Any other error may have come after the effect.
            self._report(action_id, action, "failed" if isinstance(error, NotRun) else "unknown")
            raise
        return _allowed(self._report(action_id, action, "succeeded", result=result)).get("result")

    def _report(self, action_id: JSON, action: Action, status: State, **result: JSON) -> Verdict:
        data = {"action_id": action_id, "attempt": action["attempt"], "status": status, **result}
        return self.send("tool.result", data)


def _allowed(verdict: Verdict) -> Verdict:
    if verdict["decision"] != "allow":
        raise Refused(verdict)
    return verdict
