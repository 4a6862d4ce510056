"""How fast signed requests are taken in and handled, and what large ones cost."""

import base64
import hmac
import json
import os
import random
import statistics
import tempfile
import time
import urllib.parse
import zlib
from collections.abc import Callable

from cases.scale import time_reads
from rig import build, load
from rig.app import App
from rig.databases import ENGINES, database
from rig.shell import WORK, report, wait_until

SECRET = base64.b64encode(b"a signing secret for the bench").decode()
SECONDS = 3
REQUESTS_A_THREAD = 75_000
Signed = tuple[dict[str, str], bytes]


def mac(*parts: bytes, key: bytes = SECRET.encode()) -> bytes:
    return hmac.digest(key, b"".join(parts), "sha256")


def padded(body: dict[str, object], size: int = 1024) -> bytes:
    """`body` with its `PAD` grown, if it is smaller than `size`."""
    text = json.dumps(body).encode()
    return text.replace(b"PAD", b"x" * (size - len(text) + 3))


def whatsapp(id: str, _: str, count: int = 1) -> Signed:
    """From any of 1,000 senders."""
    text = {"timestamp": "1800000000", "type": "text", "text": {"body": "PAD"}}
    messages = [{"from": f"55119{zlib.crc32(id.encode(), n) % 1000:03}", "id": f"{id}.{n}"} | text for n in range(count)]
    change = {"field": "messages", "value": {"metadata": {"phone_number_id": "1"}, "messages": messages}}
    body = padded({"object": "whatsapp_business_account", "entry": [{"id": "1", "changes": [change]}]})
    return {"X-Hub-Signature-256": f"sha256={mac(body).hex()}"}, body


def stripe(id: str, now: str) -> Signed:
    body = padded({"id": id, "type": "charge.updated", "data": "PAD"})
    return {"Stripe-Signature": f"t={now},v1={mac(f'{now}.'.encode(), body).hex()}"}, body


def github(id: str, _: str, size: int = 1024) -> Signed:
    body = padded({"zen": "PAD"}, size)
    return {"X-Hub-Signature-256": f"sha256={mac(body).hex()}", "X-GitHub-Delivery": id, "X-GitHub-Event": "ping"}, body


def slack(id: str, now: str) -> Signed:
    body = padded({"type": "event_callback", "event_id": id, "event": {"type": "message", "text": "PAD"}})
    return {"X-Slack-Signature": f"v0={mac(f'v0:{now}:'.encode(), body).hex()}", "X-Slack-Request-Timestamp": now}, body


def shopify(id: str, _: str) -> Signed:
    body = padded({"note": "PAD"})
    return {"X-Shopify-Hmac-Sha256": base64.b64encode(mac(body)).decode(), "X-Shopify-Webhook-Id": id, "X-Shopify-Topic": "carts/update"}, body


def standard(id: str, now: str) -> Signed:
    body = padded({"type": "user.updated", "data": "PAD"})
    signature = base64.b64encode(mac(f"{id}.{now}.".encode(), body, key=base64.b64decode(SECRET))).decode()
    return {"webhook-signature": f"v1,{signature}", "webhook-id": id, "webhook-timestamp": now}, body


PROVIDERS: list[Callable[[str, str], Signed]] = [whatsapp, stripe, github, slack, shopify, standard]


def connect(app: App, provider: str) -> None:
    form = {"action": "save", "name": f"{provider}-webhook", "auth": "header", "secret": SECRET}
    app.call("POST", "/connections", urllib.parse.urlencode(form).encode())


def wait_until_handled(app: App) -> None:
    wait_until("the inbox is handled", lambda: app.metric("trilha_inbox_backlog") == 0, 600)


def rate(app: App, sign: Callable[[str, str], Signed]) -> str:
    connect(app, sign.__name__)
    now, length, chance = str(int(time.time())), 0, random.Random(1)
    with tempfile.NamedTemporaryFile(dir=WORK) as requests:
        for index in range(2 * REQUESTS_A_THREAD):
            headers, body = sign(chance.randbytes(12).hex(), now)
            lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            head = f"POST /webhooks/{sign.__name__} HTTP/1.1\r\nHost: app\r\n{lines}Content-Length: {len(body)}\r\n\r\n"
            length = requests.write(head.encode() + body)
        requests.flush()
        # So that writing these 180 MB to disk cannot overlap the commits being timed.
        os.fsync(requests.fileno())
        script = f"""
            local threads = 0
            function setup(thread) thread:set("first", threads * {REQUESTS_A_THREAD * length}); threads = threads + 1 end
            function init() file = io.open("{requests.name}"); file:seek("set", first) end
            function request() return file:read({length}) end
        """
        started = time.perf_counter()
        answered = load.wrk(app.url, script, SECONDS)
    wait_until_handled(app)
    assert answered.count < 2 * REQUESTS_A_THREAD * 0.9, "wrk may have run out of new requests"
    handled = answered.count / (time.perf_counter() - started)
    return f"{answered.count / SECONDS:,.0f}/s answered, p99 {answered.p99}, {handled:,.0f}/s handled"


def batch_milliseconds(app: App, batch: int) -> float:
    headers, body = whatsapp(f"batch{batch}-", "", 1000)
    started = time.perf_counter()
    assert app.request("POST", "/webhooks/whatsapp", body, headers)[0] == 200
    return (time.perf_counter() - started) * 1000


def providers() -> None:
    for engine in ENGINES:
        for sign in PROVIDERS:
            with database(engine) as db, App(build.everything(), db.url) as app:
                report(f"{sign.__name__}, {engine}", rate(app, sign))
        with database(engine) as db, App(build.everything(), db.url) as app:
            connect(app, "whatsapp")
            batches = [batch_milliseconds(app, batch) for batch in range(9)]
            report(f"a WhatsApp batch of 1,000, {engine}", f"median {statistics.median(batches):.0f} ms, worst {max(batches):.0f} ms")
        with database(engine) as db, App(build.everything(), db.url) as app:
            connect(app, "github")
            headers, body = github("large", "", 25_000_000)
            before = app.peak_mib()
            assert app.request("POST", "/webhooks/github", body, headers)[0] == 200
            wait_until_handled(app)
            report(f"a GitHub event of 25 MB, {engine}", f"{(app.peak_mib() - before) * (1 << 20) / len(body):.1f} times its size")


def history() -> None:
    headers, body = github("", "", 64)
    script = f"""
        local threads = 0
        function setup(thread) thread:set("prefix", os.time() .. "-" .. threads .. "-"); threads = threads + 1 end
        local count, headers = 0, {{ ["X-Hub-Signature-256"] = "{headers["X-Hub-Signature-256"]}", ["X-GitHub-Event"] = "ping" }}
        function request()
            count = count + 1
            headers["X-GitHub-Delivery"] = prefix .. count
            return wrk.format("POST", "/webhooks/github", headers, [[{body.decode()}]])
        end
    """
    for engine in ENGINES:
        with database(engine) as db, App(build.everything(), db.url) as app:
            connect(app, "github")
            stored = 0
            while stored < 1_000_000:
                stored += load.wrk(app.url, script, connections=512).count
            report(f"{stored:,} inbox entries, {engine}", f"{app.metric('trilha_inbox_backlog'):,.0f} of them pending")
            time_reads(app, engine, {
                "inbox screen": "/inbox",
                "inbox screen, dead": "/inbox?state=dead",
                "inbox screen, another provider": "/inbox?provider=stripe",
                "inbox API, 1,000": "/api/inbox?limit=1000",
                "connections screen": "/connections",
            })
