"""Sends a running app requests that the providers' own libraries signed: send.py ORIGIN ADMIN_TOKEN"""

import base64
import json
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import datetime, timezone
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from slack_sdk.signature import SignatureVerifier
from standardwebhooks.webhooks import Webhook, WebhookAsymmetricSigner
from stripe import WebhookSignature

Headers = dict[str, str]
Signer = Callable[[str], Headers]

ORIGIN, TOKEN = sys.argv[1:]
ADMIN = {"Authorization": f"Bearer {TOKEN}"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
SECRET = "whsec_" + base64.b64encode(b"a secret of thirty-two bytes....").decode()
KEY = WebhookAsymmetricSigner("whsk_" + base64.b64encode(bytes(range(32))).decode())
# The caller checks that this never reaches the app's log.
NOTE = "private note: café 😀 a/b + 1.10"


def call(method: str, path: str, headers: Headers, body: str = "") -> HTTPResponse:
    connection = HTTPConnection(urlsplit(ORIGIN).netloc, timeout=60)
    connection.request(method, path, body.encode(), headers)
    return connection.getresponse()


def save_secret(provider: str, secret: str) -> None:
    form = urlencode({"action": "save", "name": f"{provider}-webhook", "secret": secret})
    assert call("POST", "/connections", ADMIN | FORM, form).status == 303, provider


def node(provider: str, body: str) -> str:
    # Given as text, a module finds its imports from the working folder, where they are installed.
    script = Path(__file__).with_name("sign.mjs").read_text()
    command = ["node", "--input-type=module", "--eval", script, provider, SECRET, body]
    return subprocess.check_output(command, text=True)


def stripe(body: str) -> Headers:
    return {"Stripe-Signature": WebhookSignature.generate_signature_header(body, SECRET)}


def slack(body: str) -> Headers:
    now = str(int(time.time()))
    signature = SignatureVerifier(SECRET).generate_signature(timestamp=now, body=body)
    return {"X-Slack-Signature": str(signature), "X-Slack-Request-Timestamp": now}


def hub(body: str) -> Headers:
    return {"X-Hub-Signature-256": node("github", body)}


def shopify(body: str) -> Headers:
    return {"X-Shopify-Hmac-Sha256": node("shopify", body)}


def standard(prefix: str, event_id: str, sign: Callable[[str, datetime, str], str]) -> Signer:
    now = datetime.now(timezone.utc)
    return lambda body: {
        f"{prefix}-id": event_id,
        f"{prefix}-timestamp": str(int(now.timestamp())),
        f"{prefix}-signature": sign(event_id, now, body),
    }


def check(provider: str, event_id: str, sign: Signer, body: str, extra: Headers) -> None:
    """The event is refused when changed, and when sent twice is handled once, with its text whole."""
    path, headers = f"/webhooks/{provider}", {"Content-Type": "application/json"} | extra | sign(body)
    statuses = [call("POST", path, headers, sent).status for sent in (body + " ", body, body)]
    assert statuses == [401, 200, 200], (event_id, statuses)
    listed = json.load(call("GET", f"/api/inbox?provider={provider}", ADMIN))["items"]
    [entry] = [entry for entry in listed if entry["event_id"] == event_id]
    for _ in range(600):
        detail = json.load(call("GET", f"/api/inbox/{entry['id']}", ADMIN))
        if detail["attempts"]:
            break
        time.sleep(0.05)
    assert [attempt["error"] for attempt in detail["attempts"]] == [None], detail
    assert detail["data"]["text"] == NOTE, detail
    print("handled", event_id)


def event(**fields: object) -> str:
    return json.dumps(fields | {"text": NOTE}, ensure_ascii=False, indent=1)


def main() -> None:
    for provider in ["stripe", "slack", "github", "shopify", "standard", "whatsapp"]:
        save_secret(provider, SECRET)
    check("stripe", "evt_1", stripe, event(id="evt_1", type="invoice.paid"), {})
    check("slack", "Ev1", slack, event(event_id="Ev1", event={"type": "app_mention"}), {})
    command = urlencode({"command": "/echo", "trigger_id": "t1", "text": NOTE})
    check("slack", "t1", slack, command, FORM)
    opened = event(action="opened")
    check("github", "d1", hub, opened, {"X-GitHub-Delivery": "d1", "X-GitHub-Event": "issues"})
    check("github", "d2", hub, urlencode({"payload": opened}), FORM | {"X-GitHub-Delivery": "d2"})
    order = {"X-Shopify-Webhook-Id": "w1", "X-Shopify-Topic": "orders/create"}
    check("shopify", "w1", shopify, event(id=1), order)
    # Meta signs as GitHub does, and escapes what is not ASCII.
    message = {"id": "wamid.1", "from": "15555550123", "type": "text", "text": {"body": NOTE}}
    change = {"field": "messages", "value": {"messages": [message]}}
    check("whatsapp", "wamid.1", hub, json.dumps({"entry": [{"changes": [change]}]}), {})

    created, shared = event(type="user.created"), Webhook(SECRET)
    check("standard", "msg_1", standard("webhook", "msg_1", shared.sign), created, {})
    check("standard", "msg_2", standard("svix", "msg_2", shared.sign), created, {})
    challenge = base64.b64encode(bytes(32)).decode()
    answer = call("POST", "/webhooks/standard", {"webhook-challenge": challenge})
    shared.verify_endpoint_verification_response(challenge, answer.headers["webhook-challenge-response"])
    save_secret("standard", f"{KEY.public_key()} ep_1")
    ed25519 = standard("webhook", "msg_3", lambda *parts: KEY.sign("ep_1", *parts))
    check("standard", "msg_3", ed25519, created, {})


main()
