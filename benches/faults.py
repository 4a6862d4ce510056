#!/usr/bin/env python3
"""Abuses a generated app under load, and fails unless every acknowledged event arrives.

On each engine it kills the app at random moments and makes the store refuse writes; it also crashes
PostgreSQL. Only after a kill is the app started again: from the rest it must recover unaided.
"""

import argparse
import http.client
import json
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig import build
from rig.app import EVENT_PATH, App
from rig.databases import ENGINES, Database, Postgres, database
from rig.load import payload
from rig.receiver import Receiver
from rig.shell import WORK, report, wait_until

CLIENTS = 8


class Traffic:
    def __init__(self, app: App) -> None:
        self.app = app
        self.acknowledged: list[str] = []
        self.refused = 0
        self.stop = threading.Event()

    def post_until_stopped(self) -> None:
        while not self.stop.is_set():
            try:
                status, answer = self.app.request("POST", EVENT_PATH, payload(1024))
            except (OSError, http.client.HTTPException):
                time.sleep(0.01)
                continue
            if status == 202:
                self.acknowledged.append(json.loads(answer)["id"])
            else:
                assert status == 503, (status, answer)
                self.refused += 1

    def wait_for_more(self) -> None:
        count = len(self.acknowledged) + 2 * CLIENTS
        wait_until("events are accepted", lambda: len(self.acknowledged) > count and self.app.is_healthy())


def faults_of(app: App, db: Database, traffic: Traffic) -> dict[str, Callable[[], None]]:
    def kill() -> None:
        app.kill()
        app.start()

    def refuse_writes() -> None:
        refused = traffic.refused + 2 * CLIENTS
        db.refuse_writes(app.process.pid, True)
        wait_until("the app refuses, and says so", lambda: traffic.refused > refused and not app.is_healthy())
        db.refuse_writes(app.process.pid, False)

    def crash_database() -> None:
        assert isinstance(db, Postgres)
        db.control("stop")
        assert not app.is_healthy()
        db.control("start")

    faults = {"kills": kill, "refusals": refuse_writes}
    return faults | {"crashes": crash_database} if isinstance(db, Postgres) else faults


def drill(binary: Path, engine: str, kills: int, chance: random.Random) -> None:
    with (
        Receiver() as receiver,
        database(engine) as db,
        App(binary, db.url, SSL_CERT_FILE=str(receiver.certificate)) as app,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        app.subscribe(f"{receiver.tls_url}/logged")
        traffic = Traffic(app)
        faults = faults_of(app, db, traffic)
        plan = [name for name in faults for _ in range(kills if name == "kills" else max(1, kills // 10))]
        chance.shuffle(plan)
        clients = [pool.submit(traffic.post_until_stopped) for _ in range(CLIENTS)]
        try:
            for name in plan:
                traffic.wait_for_more()
                time.sleep(chance.uniform(0, 0.5))
                faults[name]()
            traffic.wait_for_more()
        finally:
            traffic.stop.set()
        for client in clients:
            client.result()

        stopped = time.monotonic()
        wait_until("nothing is pending", lambda: app.metric("trilha_webhook_backlog") == 0, 150)
        drained = time.monotonic() - stopped
        arrived, acknowledged = receiver.logged_ids(), set(traffic.acknowledged)
        stored = set(db.column("SELECT id FROM trilha_events"))
        assert acknowledged <= stored, f"{len(acknowledged - stored)} events were acknowledged but not stored"
        assert stored == set(arrived), f"{len(stored ^ set(arrived))} events were stored or sent, but not both"
        done = ", ".join(f"{plan.count(name)} {name}" for name in faults)
        repeats = len(arrived) - len(stored)
        report(f"{engine}: {done}", f"{len(acknowledged):,} acknowledged, all arrived, {repeats} repeats, drained in {drained:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--profile", choices=["release", "dev"], default="release")
    parser.add_argument("--target", type=Path, default=WORK / "target", help="the folder to build the app in")
    options = parser.parse_args()
    folder = build.generate("drill", "webhooks,webhooks-api", options.profile)
    binary = build.compile_app(folder, options.profile, options.target.resolve())
    for engine in ENGINES:
        drill(binary, engine, options.kills, random.Random(options.seed))


if __name__ == "__main__":
    main()
