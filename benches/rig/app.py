"""A generated app, running."""

import http.client
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from .shell import WORK, free_port, wait_until

TOKEN = "the-admin-token-of-an-app-on-the-bench"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
EVENT_PATH = "/api/webhooks/events/document.processed"


class App:
    def __init__(self, binary: Path, database_url: str, **variables: str) -> None:
        self.binary, self.port = binary, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.variables = variables | {
            # Dev, because the receiver is on loopback. Nothing else that is measured differs.
            "TRILHA_ENV": "dev",
            "TRILHA_SECRET": "the-sealing-secret-of-an-app-on-the-bench",
            "TRILHA_ADMIN_TOKEN": TOKEN,
            "DATABASE_URL": database_url,
            "PORT": str(self.port),
        }
        # The audit log is on, and goes to a file.
        self.log = tempfile.TemporaryFile(dir=WORK)

    def __enter__(self) -> "App":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        # SIGXFSZ stays ignored, so that a limit on file size is an error and not a death.
        self.process = subprocess.Popen(
            [self.binary], env=self.variables, cwd=WORK, stdout=self.log, stderr=self.log, restore_signals=False
        )
        wait_until("the app is healthy", self.is_healthy)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def is_healthy(self) -> bool:
        return self.request("GET", "/healthz")[0] == 200

    def request(self, method: str, path: str, body: bytes = b"", headers: dict[str, str] = BEARER) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def call(self, method: str, path: str, body: bytes = b"") -> bytes:
        status, answer = self.request(method, path, body)
        assert status < 400, (path, status, answer[:500])
        return answer

    def subscribe(self, url: str, **fields: Any) -> str:
        body = json.dumps({"url": url} | fields).encode()
        return json.loads(self.call("POST", "/api/webhooks/subscriptions", body))["id"]

    def metric(self, name: str) -> float:
        found = re.search(rf"^{name} (\S+)$", self.call("GET", "/metrics").decode(), re.MULTILINE)
        assert found, name
        return float(found[1])

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
