"""Starts the servers under test, each on one core, and loads them from another."""

import contextlib
import csv
import io
import json
import os
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Iterator, NamedTuple

import numpy as np
from harness import API_KEY, Server, free_port, wait_until
from shop import Shop

HERE = Path(__file__).resolve().parent
CORES = sorted(os.sched_getaffinity(0))
ON_SERVER_CORE, ON_LOAD_CORE = (("taskset", "-c", str(core)) for core in (CORES[0], CORES[-1]))

NGINX_CONF = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http { access_log off; keepalive_requests 100000000; default_type application/json;
       client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
       scgi_temp_path .; server { listen 127.0.0.1:%d; location / { return 200 '%s'; } } }
"""


class Load(NamedTuple):
    rate: float  # requests a second
    p50: float  # milliseconds
    p99: float
    background: float  # the share of the time that kgrec gave to jobs and imports


class Stopwatch:
    seconds = 0.0

    def __enter__(self) -> "Stopwatch":
        self.started = time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.monotonic() - self.started


def threads(server: Server) -> list[int]:
    return [int(thread) for thread in os.listdir(f"/proc/{server.process.pid}/task")]


def pin(server: Server, cores: Iterable[int]) -> None:
    for thread in threads(server):
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(thread, cores)


def background_seconds(server: Server) -> float:
    return sum(int(Path(f"/proc/{thread}/schedstat").read_text().split()[0]) / 1e9
               for thread in threads(server) if os.sched_getscheduler(thread) == os.SCHED_IDLE)


@contextlib.contextmanager
def listening(port: int, *command: object) -> Iterator[int]:
    def is_up() -> bool:
        assert process.poll() is None, f"{command[0]} did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*ON_SERVER_CORE, *map(str, command)]) as process:
        try:
            wait_until(is_up)
            yield port
        finally:
            process.terminate()


@dataclass
class Rig:
    folder: Path  # emptied at the end
    cache: Path  # simulated shops
    seconds: int  # of each load
    python: str  # runs the Python service

    @contextlib.contextmanager
    def kgrec(self, shop: Shop | None = None, *flags: str) -> Iterator[Server]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder, \
                Server(folder, "--threads", "1", "--retrain-every", "0", *flags) as server:
            for kind, path in shop.files(self.cache).items() if shop else ():
                server.upload(kind, path.read_bytes())
            yield server

    def nginx(self, reply: object) -> contextlib.AbstractContextManager[int]:
        port, conf = free_port(), self.folder / "nginx.conf"
        conf.write_text(NGINX_CONF % (port, json.dumps(reply, separators=(",", ":"))))
        return listening(port, "/usr/sbin/nginx", "-p", self.folder, "-c", conf, "-e", "stderr")

    def events_of(self, shop: Shop) -> np.ndarray:
        """Rows of user number and item number, by user."""
        text = shop.files(self.cache)["events"].read_text().partition("\n")[2]
        rows = np.fromstring(text.translate(str.maketrans(",", " ", "ui")), np.int64, sep=" ")
        rows = rows.reshape(-1, 3)[:, :2]
        return rows[rows[:, 0].argsort(kind="stable")]

    def python_service(self, server: Server, shop: Shop) -> contextlib.AbstractContextManager[int]:
        """Serves the item vectors of the server's active model."""
        _, *rows = csv.reader(io.StringIO(server.get("/admin/export/embeddings")))
        place = {int(row[0][1:]): index for index, row in enumerate(rows)}
        events = self.events_of(shop)
        users, starts = np.unique(events[:, 0], return_index=True)
        port, path = free_port(), self.folder / "vectors.npz"
        np.savez(path, names=[row[0] for row in rows], users=users, starts=starts,
                 vectors=np.array([row[1:] for row in rows], np.float32),
                 seen=[place[item] for item in events[:, 1].tolist()])
        return listening(port, self.python, HERE / "service.py", port, path)

    def queries(self, shop: Shop, **fields: Any) -> list[dict[str, Any]]:
        """One request for each of many different users."""
        users = np.random.default_rng(2).permutation(np.unique(self.events_of(shop)[:, 0]))
        return [{"user": f"u{user}", "k": 10, **fields} for user in users[:50_000]]

    def load(self, target: Server | int, bodies: Iterable[object], path: str = "/recommend",
             connections: int = 16, pause: float = 0) -> Load:
        """`pause` is each connection's mean wait between requests, in milliseconds."""
        lines = self.folder / "bodies"
        lines.write_text("".join(json.dumps(body) + "\n" for body in bodies))
        server = target if isinstance(target, Server) else None
        if server:
            pin(server, CORES[:1])
        background = -background_seconds(server) if server else 0
        output = subprocess.check_output(
            [*ON_LOAD_CORE, "wrk", "-t1", f"-c{connections}", f"-d{self.seconds}", "--timeout=30",
             "-s", HERE / "load.lua", f"http://127.0.0.1:{server.port if server else target}{path}",
             "--", lines, API_KEY, str(pause)])
        if server:
            background += background_seconds(server)
            pin(server, CORES)
        figures = json.loads(output.splitlines()[-1])
        assert figures.pop("errors") == 0, output.decode()
        return Load(**figures, background=background / self.seconds)
