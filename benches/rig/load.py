"""Load, from wrk."""

import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .app import EVENT_PATH, TOKEN, App
from .receiver import Receiver
from .shell import WORK, run

SECONDS = 5
CONNECTIONS = 32


def payload(size: int) -> bytes:
    return b'{"id":"%s"}' % (b"x" * (size - 9))


@dataclass
class Answered:
    count: int
    p99: str


def wrk(url: str, script: str, seconds: int = SECONDS, connections: int = CONNECTIONS) -> Answered:
    """Every request must succeed."""
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        (Path(folder) / "load.lua").write_text(script)
        output = run("wrk", "-t2", f"-c{connections}", f"-d{seconds}", "--timeout=30", "--latency", "-s", "load.lua", url, cwd=folder)
    answered = re.search(r"(\d+) requests in", output)
    assert answered and "Non-2xx" not in output and "Socket errors" not in output, output
    return Answered(int(answered[1]), output.split(" 99%")[1].split()[0])


def posting(size: int) -> str:
    return f"""
        wrk.method = "POST"
        wrk.headers["Authorization"] = "Bearer {TOKEN}"
        wrk.headers["Content-Type"] = "application/json"
        wrk.body = '{{"id":"' .. string.rep("x", {size - 9}) .. '"}}'
    """


def floor(receiver: Receiver) -> float:
    """Requests a second from wrk straight to the receiver."""
    return wrk(receiver.url, posting(1024)).count / SECONDS


@dataclass
class Delivered:
    count: int
    per_second: float


def deliver(
    apps: list[App], receiver: Receiver, endpoints: int, size: int = 1024, seconds: int = SECONDS, connections: int = CONNECTIONS
) -> Delivered:
    """Posts events for a while. The clock runs from the first post to the last arrival."""
    before, started = receiver.arrivals(), time.perf_counter()

    def post(app: App) -> int:
        return wrk(app.url + EVENT_PATH, posting(size), seconds, connections // len(apps)).count

    with ThreadPoolExecutor() as pool:
        accepted = sum(pool.map(post, apps))
    ended, arrivals = receiver.last_arrival()
    count = arrivals - before
    # The events in flight when wrk stops are delivered, though it does not count them.
    assert accepted * endpoints <= count <= (accepted + connections) * endpoints, (accepted, count)
    return Delivered(count, count / (ended - started))
