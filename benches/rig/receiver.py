"""nginx on loopback, answering 200 and counting."""

import shutil
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from .shell import WORK, free_port, run, wait_until

CONFIG = """
load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
daemon off; worker_processes 2; pid nginx.pid; error_log error.log; worker_rlimit_nofile 8192;
events {{ worker_connections 4096; }}
http {{
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    access_log off; keepalive_requests 100000000; client_max_body_size 0;
    log_format ids $http_x_webhook_event_id;
    server {{
        listen 127.0.0.1:{port} backlog=4096; listen 127.0.0.1:{tls_port} ssl;
        ssl_certificate certificate.pem; ssl_certificate_key key.pem;
        location / {{ return 200; }}
        location /logged {{ access_log ids.log ids; return 200; }}
        location /slow {{ echo_sleep 0.2; echo; }}
        location /status {{ stub_status; }}
    }}
}}
"""


class Receiver:
    def __enter__(self) -> "Receiver":
        self.folder = Path(tempfile.mkdtemp(dir=WORK))
        port, tls_port = free_port(), free_port()
        self.url, self.tls_url = f"http://127.0.0.1:{port}", f"https://127.0.0.1:{tls_port}"
        self.certificate = self.folder / "certificate.pem"
        run(
            *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=receiver".split(),
            *"-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE".split(),
            *("-keyout", "key.pem", "-out", self.certificate),
            cwd=self.folder,
        )
        (self.folder / "nginx.conf").write_text(CONFIG.format(port=port, tls_port=tls_port))
        self.process = subprocess.Popen(["/usr/sbin/nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "error.log"])
        self.asked = 0
        wait_until("nginx answers", lambda: self.arrivals() == 0)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        shutil.rmtree(self.folder)

    def arrivals(self) -> int:
        with urllib.request.urlopen(f"{self.url}/status") as status:
            self.asked += 1
            return int(status.read().splitlines()[2].split()[2]) - self.asked

    def last_arrival(self) -> tuple[float, int]:
        """Waits for a second of silence. Returns when the count last grew, and the count."""
        count, grew = self.arrivals(), time.perf_counter()
        while time.perf_counter() - grew < 1:
            time.sleep(0.02)
            if (now := self.arrivals()) > count:
                count, grew = now, time.perf_counter()
        return grew, count

    def logged_ids(self) -> list[str]:
        return (self.folder / "ids.log").read_text().split()
