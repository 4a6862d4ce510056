"""How fast events are delivered, from an empty database."""

import statistics
import time
from collections.abc import Sequence
from contextlib import ExitStack

from rig import build, load, probe
from rig.app import App
from rig.databases import ENGINES, database
from rig.receiver import Receiver
from rig.shell import report, timed


def measure(receiver: Receiver, engine: str, urls: list[str], replicas: int = 1, **shape: int) -> tuple[float, float]:
    """Deliveries a second, and the app's peak memory in MiB."""
    with database(engine) as db, ExitStack() as stack:
        trusting = {"SSL_CERT_FILE": str(receiver.certificate)} if urls[0].startswith("https") else {}
        apps = [stack.enter_context(App(build.sender(), db.url, **trusting)) for _ in range(replicas)]
        for url in urls:
            apps[0].subscribe(url)
        return load.deliver(apps, receiver, len(urls), **shape).per_second, apps[0].peak_mib()


def headline() -> None:
    """The floor and the cases take turns, so that a drift in the machine's speed reaches them all."""
    build.sender()
    floors: list[float] = []
    runs: dict[tuple[int, str], list[tuple[float, float]]] = {(endpoints, engine): [] for endpoints in (1, 10) for engine in ENGINES}
    with Receiver() as receiver:
        for _ in range(3):
            floors.append(load.floor(receiver))
            for (endpoints, engine), results in runs.items():
                results.append(measure(receiver, engine, [receiver.url] * endpoints))
    report("floor: wrk straight to the receiver", with_spread(floors))
    for (endpoints, engine), results in runs.items():
        rates, peaks = zip(*results)
        share = statistics.median(rates) / statistics.median(floors)
        report(f"endpoints: {endpoints}, {engine}", f"{with_spread(rates)}, {share:.1%} of the floor, {max(peaks):.1f} MiB")


def with_spread(rates: Sequence[float]) -> str:
    return f"{statistics.median(rates):,.0f}/s ({min(rates):,.0f} to {max(rates):,.0f})"


def latency() -> None:
    for engine in ENGINES:
        with database(engine) as db, App(build.sender(), db.url) as app:
            times = probe.intake_to_arrival(app, "document.processed", 2000, 0.003)
            report(f"one event, intake to arrival, {engine}", probe.percentiles(times))
            before = app.cpu_seconds()
            time.sleep(20)
            report(f"CPU in 20 idle seconds, {engine}", f"{(app.cpu_seconds() - before) * 1000:.0f} ms (in steps of 10)")


def shapes() -> None:
    with Receiver() as receiver:
        one, slow = [receiver.url], [f"{receiver.url}/slow"]
        cases: dict[str, tuple[list[str], dict[str, int]]] = {
            "100 B payloads": (one, {"size": 100}),
            "64 KiB payloads": (one, {"size": 64 << 10}),
            "1 MiB payloads": (one, {"size": 1 << 20}),
            "1,000 endpoints": (one * 1000, {"seconds": 2, "connections": 2}),
            "one endpoint of 200 ms": (slow, {"seconds": 1, "connections": 2}),
            "100 endpoints of 200 ms": (slow * 100, {"seconds": 1, "connections": 2}),
            "HTTPS": ([receiver.tls_url], {}),
        }
        for engine in ENGINES:
            for name, (urls, shape) in cases.items():
                rate, peak = measure(receiver, engine, urls, **shape)
                report(f"{name}, {engine}", f"{rate:,.0f}/s, {peak:.0f} MiB")
        rate, peak = measure(receiver, "PostgreSQL", one, replicas=2)
        report("two replicas, PostgreSQL", f"{rate:,.0f}/s, {peak:.0f} MiB each")


def from_rust() -> None:
    with Receiver() as receiver:
        for engine in ENGINES:
            for tasks, each, transaction in [(1, 2000, "false"), (256, 400, "false"), (1, 2000, "true"), (8, 400, "true")]:
                with database(engine) as db, App(build.sender(), db.url) as app:
                    app.subscribe(receiver.url)
                    before, started = receiver.arrivals(), time.perf_counter()
                    took = timed(lambda: app.call("POST", f"/emit?tasks={tasks}&each={each}&transaction={transaction}"))
                    ended, arrivals = receiver.last_arrival()
                    assert arrivals - before == tasks * each
                    call = "emit_in" if transaction == "true" else "emit"
                    rates = f"{tasks * each / took:,.0f}/s stored, {tasks * each / (ended - started):,.0f}/s delivered"
                    report(f"{call} from {tasks} tasks, {engine}", rates)
