"""Runs the real binary, as a server on loopback or as a command, and talks to it."""

import base64
import csv
import hmac
import io
import json
import os
import re
import select
import signal
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode

from contract import ROOT, check_exchange

BINARY = Path(os.environ.get("KGREC_BINARY", ROOT / "build" / "kgrec")).resolve()
ADMIN_KEY = "test-admin-key-0123456789abcdef01234"
API_KEY = "test-api-key-0123456789abcdef0123456"

# Seconds after which something counts as hung. Generous, for sanitizers on a loaded machine.
PATIENCE = 180
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")

# A retrain that runs until it is stopped.
ENDLESS = {"model": "lightkgcn", "options": {"epochs": 100000, "patience": 100000}}


def environment(changes=None):
    """The test keys and none of the caller's own settings. A value of None unsets a variable."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("KGREC_")}
    merged = {**inherited, "KGREC_ADMIN_KEY": ADMIN_KEY, "KGREC_API_KEY": API_KEY,
              **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def wait_until(condition, what="the condition"):
    """Polls until condition() is true, and returns its value."""
    deadline, pause = time.monotonic() + PATIENCE, 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def segment(identifier):
    """An id as one segment of a path."""
    return quote(str(identifier), safe="")


def to_csv(rows):
    """Dictionaries as a CSV file, with a column for each key. Lists are joined by '|'."""
    rows = list(rows)
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows({name: "|".join(cell) if isinstance(cell, list) else cell
                      for name, cell in row.items()} for row in rows)
    return text.getvalue().encode()


def mint_token(user=None, key=API_KEY, algorithm="HS256", **claims):
    """A browser token as a back end would sign it. A claim set to None is left out."""
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    claims = {"sub": user, "exp": int(time.time()) + 3600, **claims}
    parts = [{"alg": algorithm, "typ": "JWT"},
             {name: value for name, value in claims.items() if value is not None}]
    signed = b".".join(encode(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encode(hmac.digest(key.encode(), signed, "sha256"))).decode()


def ids(reply):
    """The item ids of a reply, in order."""
    return [entry["item"] for entry in reply["items"]]


def run(*arguments, stdin=b"", status=0, env=None, cwd=None):
    """Runs a command to its end. The result has stdout and stderr as text, and returncode.

    `status` is the exit status to expect; None accepts any that is no crash.
    """
    done = subprocess.run([BINARY, *map(str, arguments)], capture_output=True, timeout=PATIENCE,
                          input=stdin.encode() if isinstance(stdin, str) else stdin,
                          env=environment(env), cwd=cwd)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert not SANITIZER_REPORT.search(done.stderr), done.stderr
    assert done.returncode >= 0 and status in (None, done.returncode), \
        f"exit status {done.returncode}: {done.stderr}"
    return done


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    data: bytes

    @property
    def media_type(self):
        return self.headers.get("Content-Type", "").split(";")[0]

    @property
    def body(self):
        """Decoded JSON, text, or bytes, as the media type says."""
        if self.media_type.endswith(("/json", "+json")):
            return json.loads(self.data)
        return self.data.decode() if self.media_type.startswith("text/") else self.data


class Client:
    """Calls a server on loopback. Threads may share one: each gets a connection of its own.

    `key` is the bearer credential, None for none. Other keywords go into the query string.
    """

    def __init__(self, port=None, admin_key=ADMIN_KEY):
        self.port = port
        self.admin_key = admin_key
        self._connections = {}

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def disconnect(self):
        while self._connections:
            self._connections.popitem()[1].close()

    def _connection(self):
        connection = self._connections.setdefault(
            threading.get_ident(), HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE))
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()  # the server closed it while it was idle
        return connection

    def request(self, method, path, body=None, key=..., headers=None, **query):
        """Returns the Reply, whatever its status. Bytes and text go as they are, others as JSON."""
        key = self.admin_key if key is ... else key
        sent = {"Authorization": f"Bearer {key}"} if key else {}
        data = body.encode() if isinstance(body, str) else body
        if isinstance(body, (dict, list)):
            data, sent["Content-Type"] = json.dumps(body).encode(), "application/json"
        if query:
            path += "?" + urlencode({name: str(value).lower() if isinstance(value, bool) else value
                                     for name, value in query.items()}, doseq=True)
        connection = self._connection()
        try:
            connection.request(method, path, data, {**sent, **(headers or {})})
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        except Exception:
            connection.close()
            raise
        path, _, parameters = path.partition("?")
        check_exchange(method, path, dict(parse_qsl(parameters)), body, reply)
        return reply

    def call(self, method, path, body=None, **options):
        """Returns the body of a reply that must be a success."""
        reply = self.request(method, path, body, **options)
        assert reply.status < 300, f"{method} {path:.100}: {reply.status} {reply.data[:600]}"
        return reply.body

    def refused(self, status, method, path, body=None, **options):
        """Returns the `detail` of a reply that must have this status."""
        reply = self.request(method, path, body, **options)
        assert reply.status == status, f"{method} {path:.100}: {reply.status} {reply.data[:600]}"
        return reply.body["detail"]

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def put(self, path, body, **options):
        return self.call("PUT", path, body, **options)

    def patch(self, path, body, **options):
        return self.call("PATCH", path, body, **options)

    def delete(self, path, body=None, **options):
        return self.call("DELETE", path, body, **options)

    def upload(self, kind, rows, **options):
        """Imports a file, given as bytes, text or dictionaries, and returns the report."""
        data = rows if isinstance(rows, (bytes, str)) else to_csv(rows)
        return self.post(f"/admin/import/{kind}", data, **options)

    def load(self, data):
        """Imports the items, triples and events of a simulated.Data."""
        for kind in ("items", "triples", "events"):
            if rows := getattr(data, kind):
                self.upload(kind, rows)

    def wait_for_job(self, job):
        """Takes a job or its id, and returns the job once it has ended, however it ended."""
        path = f"/admin/jobs/{job['id'] if isinstance(job, dict) else job}"

        def ended():
            latest = self.get(path)
            return latest["state"] not in ("queued", "running") and latest

        return wait_until(ended, path)

    def train(self, model=None, **options):
        """Trains a model and returns the job, which must have succeeded."""
        wish = {name: value for name, value in (("model", model), ("options", options)) if value}
        job = self.wait_for_job(self.post("/admin/retrain", wish))
        assert job["state"] == "done", job
        return job

    def recommend(self, user=None, key=..., **query):
        """The recommended ids, best first."""
        return ids(self.post("/recommend", query if user is None else {"user": user, **query},
                             key=key))

    def metrics(self):
        """Each sample of /metrics by its name with labels, as in 'up{job="a"}'."""
        lines = [line for line in self.get("/metrics").splitlines() if line and line[0] != "#"]
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}


class Server(Client):
    """`kgrec serve` on a database in `folder`. `prefix` is a command that wraps it."""

    def __init__(self, folder, *flags, env=None, db=None, prefix=()):
        super().__init__()
        self.folder = Path(folder)
        self.db = Path(db or self.folder / "kgrec.db")
        self.flags, self.env, self.prefix = flags, env, prefix
        self.process = None
        self._log = self.folder / "server.log"

    @property
    def log(self):
        """What the latest start has written to standard output and standard error."""
        return self._log.read_text(errors="replace")

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) // 1024

    def arguments(self):
        return ["serve", "--db", self.db, *self.flags]

    def start(self):
        """Returns once the server is ready. Each start takes a new port."""
        while True:
            self.port = free_port()
            address = f"127.0.0.1:{self.port}"
            command = [*self.prefix, BINARY, *self.arguments(), "--listen", address]
            with self._log.open("wb") as log:
                self.process = subprocess.Popen(map(str, command), stdin=subprocess.DEVNULL,
                                                stdout=log, stderr=log, env=environment(self.env))
            wait_until(lambda: self.process.poll() is not None or self._is_ready(), "/ready")
            if self.process.returncode is None:
                return self
            self.process = None
            # Another test may have taken the port since it was found free.
            assert "already in use" in self.log, f"the server did not start: {self.log}"

    def _is_ready(self):
        # The log names the address once it is bound. Until then the port may be somebody else's.
        return f"127.0.0.1:{self.port}" in self.log and "already in use" not in self.log and \
            self.request("GET", "/ready").status == 200

    def _end(self, sent, expected):
        process, self.process = self.process, None
        self.disconnect()
        process.send_signal(sent)
        try:
            status = process.wait(PATIENCE)
        finally:
            process.kill()
        assert not SANITIZER_REPORT.search(self.log), self.log[-8000:]
        assert status == expected, f"the server ended with status {status}: {self.log[-4000:]}"

    def stop(self):
        """SIGTERM, which must end in a clean exit."""
        self._end(signal.SIGTERM, 0)

    def kill(self):
        self._end(signal.SIGKILL, -signal.SIGKILL)

    def restart(self, *flags):
        """Stops the server if it runs, and starts it again, with new flags if any are given."""
        self.close()
        self.flags = flags or self.flags
        return self.start()

    def close(self):
        if self.process:
            self.stop()

    def run(self, *arguments, **options):
        """Runs a command on this server's database."""
        return run(*arguments, "--db", self.db, **options)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()
