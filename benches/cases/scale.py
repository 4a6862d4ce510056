"""What a backlog and a history cost."""

import json
import socket
import statistics
from concurrent.futures import ThreadPoolExecutor

from rig import build, load, probe
from rig.app import App
from rig.databases import ENGINES, database
from rig.receiver import Receiver
from rig.shell import report, timed, wait_until


def emit(app: App, count: int) -> None:
    app.call("POST", f"/emit?tasks=10&each={count // 10}&transaction=false")


def time_reads(app: App, engine: str, paths: dict[str, str]) -> None:
    for name, path in paths.items():
        times = [timed(lambda: app.call("GET", path)) * 1000 for _ in range(9)]
        report(f"  {name}, {engine}", f"median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")


def fairness() -> None:
    for engine in ENGINES:
        # It accepts connections in the kernel, and never reads from one.
        with socket.create_server(("127.0.0.1", 0), backlog=4096) as hung, database(engine) as db, App(build.sender(), db.url) as app:
            url = f"http://127.0.0.1:{hung.getsockname()[1]}/"
            hung_ids = [app.subscribe(url, events=["document.processed"]) for _ in range(100)]
            emit(app, 1000)
            # Long enough to span the moment when all the hung attempts time out.
            times = probe.intake_to_arrival(app, "document.failed", 1000, 0.012)
            report(f"healthy beside 100 hung and 100,000 waiting, {engine}", probe.percentiles(times))
            emit(app, 9000)
            report(f"backlog of {app.metric('trilha_webhook_backlog'):,.0f}, {engine}", f"{app.peak_mib():.0f} MiB")
            time_reads(app, engine, {"screen": "/webhooks", "screen, delivered": "/webhooks?state=delivered", "metrics": "/metrics"})
            took = timed(lambda: app.call("DELETE", f"/api/webhooks/subscriptions/{hung_ids[0]}"))
            report(f"  revoking one of them, {engine}", f"{took * 1000:.0f} ms")


def history() -> None:
    for engine in ENGINES:
        with Receiver() as receiver, database(engine) as db, App(build.sender(), db.url) as app:
            extra = [app.subscribe(receiver.url) for _ in range(9)]
            kept = app.subscribe(receiver.url)
            emit(app, 100_000)
            wait_until("a million are delivered", lambda: receiver.arrivals() >= 1_000_000, 600)
            for subscription in extra:
                app.call("DELETE", f"/api/webhooks/subscriptions/{subscription}")

            def bystander(index: int) -> str:
                fields = {"tenant": f"tenant-{index}"} if index % 2 else {"events": ["document.failed"]}
                return app.subscribe(receiver.url, **fields)

            with ThreadPoolExecutor(4) as pool:
                list(pool.map(bystander, range(9990)))

            delivery = json.loads(app.call("GET", "/api/webhooks/deliveries?limit=1"))["items"][0]["id"]
            time_reads(app, engine, {
                "screen": "/webhooks",
                "screen, failed": "/webhooks?state=failed",
                "screen, one subscription": f"/webhooks?subscription={extra[0]}",
                "screen, one delivery": f"/webhooks?delivery={delivery}",
                "API, 1,000 deliveries": "/api/webhooks/deliveries?limit=1000",
                "API, one tenant's deliveries": "/api/webhooks/deliveries?tenant=tenant-1",
                "API, one subscription's failed": f"/api/webhooks/deliveries?subscription={kept}&state=failed",
                "API, 1,000 subscriptions": "/api/webhooks/subscriptions?limit=1000",
                "metrics": "/metrics",
            })

            full, empty = [], []
            for _ in range(3):
                full.append(load.deliver([app], receiver, 1).per_second)
                with database(engine) as new_db, App(build.sender(), new_db.url) as new_app:
                    new_app.subscribe(receiver.url)
                    empty.append(load.deliver([new_app], receiver, 1).per_second)
            rate = statistics.median(full)
            report(f"1,000,000 finished, 10,000 subscriptions, {engine}", f"{rate:,.0f}/s, {rate / statistics.median(empty):.0%} of an empty database's")
