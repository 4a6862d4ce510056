"""Times single events from intake to arrival, as both the client and the endpoint."""

import selectors
import socket
import time

from .app import TOKEN, App
from .load import payload


def intake_to_arrival(app: App, event: str, count: int, pause: float) -> list[float]:
    """Milliseconds for each of `count` events, sent `pause` seconds apart, sorted."""
    body = payload(1024)
    head = f"POST /api/webhooks/events/{event} HTTP/1.1\r\nHost: app\r\nAuthorization: Bearer {TOKEN}\r\n"
    request = f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body
    times: list[float] = []
    with (
        socket.create_server(("127.0.0.1", 0)) as endpoint,
        socket.create_connection(("127.0.0.1", app.port)) as client,
        selectors.DefaultSelector() as sockets,
    ):
        app.subscribe(f"http://127.0.0.1:{endpoint.getsockname()[1]}/", events=[event])
        sockets.register(endpoint, selectors.EVENT_READ)
        for _ in range(count):
            started = time.perf_counter()
            client.sendall(request)
            delivery = next_delivery(endpoint, sockets, body)
            times.append((time.perf_counter() - started) * 1000)
            delivery.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
            assert client.recv(4096).startswith(b"HTTP/1.1 202")
            time.sleep(pause)
    return sorted(times)


def next_delivery(endpoint: socket.socket, sockets: selectors.BaseSelector, body: bytes) -> socket.socket:
    received = b""
    while events := sockets.select(60):
        ready = events[0][0].fileobj
        assert isinstance(ready, socket.socket)
        if ready is endpoint:
            sockets.register(endpoint.accept()[0], selectors.EVENT_READ)
        elif not (chunk := ready.recv(65536)):
            sockets.unregister(ready)
        elif (received := received + chunk).endswith(body):
            return ready
    raise TimeoutError("the event did not arrive")


def percentiles(times: list[float]) -> str:
    return f"p50 {times[len(times) // 2]:.2f} ms, p99 {times[len(times) * 99 // 100]:.2f} ms, worst {times[-1]:.1f} ms"
