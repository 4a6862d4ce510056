"""Receives deliveries from a running app, and checks them with the manual's own receivers."""

import json
import subprocess
import sys
import urllib.request
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import documented

APP, TOKEN = sys.argv[1:]
Headers = dict[str, str]
received: list[tuple[Headers, bytes]] = []


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        received.append((headers, self.rfile.read(int(headers["content-length"]))))
        self.send_response(204)
        self.end_headers()


def post(path: str, body: dict[str, str]) -> Any:
    url, headers = f"http://{APP}/api/webhooks/subscriptions{path}", {"Authorization": f"Bearer {TOKEN}"}
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as answer:
        return json.load(answer)


def in_node(secret: str, headers: Headers, body: bytes) -> None:
    script = "import { verify } from './documented.mjs'; process.exit(+!verify(...JSON.parse(process.argv[1])))"
    arguments = json.dumps([secret, headers, body.decode()])
    subprocess.run(["node", "--input-type=module", "-e", script, arguments], check=True)


def check(subscription: str, verify: Callable[[Headers, bytes], object]) -> None:
    post(f"/{subscription}/ping", {})
    server.handle_request()
    headers, body = received.pop()
    verify(headers, body)
    try:
        verify(headers, body + b" ")
    except Exception:
        print("verified")


server = HTTPServer(("127.0.0.1", 0), Endpoint)
server.timeout = 60
endpoint = {"url": f"http://127.0.0.1:{server.server_port}/"}

shared = post("", endpoint)
check(shared["id"], lambda *delivery: documented.with_secret(shared["secret"], *delivery))
check(shared["id"], lambda *delivery: in_node(shared["secret"], *delivery))
rotated = post(f"/{shared['id']}/rotate", {})
check(shared["id"], lambda *delivery: in_node(rotated["secret"], *delivery))
keyed = post("", endpoint | {"signing": "ed25519"})
check(keyed["id"], lambda *delivery: documented.with_public_key(keyed["id"], keyed["public_key"], *delivery))
