"""A primary, two replicas and a proxy on loopback, set up from the files in deploy/."""

import contextlib
import itertools
import socket
import ssl
import subprocess
import threading
from http.client import HTTPSConnection
from unittest import mock

from contract import ROOT
from harness import API_KEY, PATIENCE, Client, Server, environment, free_port, wait_until

DEPLOY = ROOT / "deploy"
MAX_LAG_SECONDS = 10


class Program:
    """A process other than kgrec, with its output in the file `log`."""

    def __init__(self, log, *command, env=None):
        self.log, self.command, self.env = log, command, env
        self.process = None

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log, env=environment(self.env))

    def wait_for(self, condition):
        wait_until(lambda: self.process.poll() is not None or condition(), self.log.name)
        assert self.process.returncode is None, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait(PATIENCE)


class Node(Server):
    """A server with Litestream beside it. It keeps its port, which the proxy knows."""

    def __init__(self, folder, copy, command, *flags):
        folder.mkdir()
        super().__init__(folder, "--threads", 2, *flags)
        self.port = free_port()
        self.litestream = Program(folder / "litestream.log", *command,
                                  env={"KGREC_DB": self.db, "REPLICA_URL": copy.as_uri()})

    def start(self):
        with mock.patch("harness.free_port", return_value=self.port):
            return super().start()


class Proxy(Client):
    """nginx with the shipped configuration, and a client that trusts its certificate alone."""

    def __init__(self, folder, nodes):
        folder.mkdir()
        super().__init__(free_port())
        certificate, key = folder / "fullchain.pem", folder / "key.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1",
                        "-subj", "/CN=kgrec", "-addext", "subjectAltName=IP:127.0.0.1",
                        "-out", certificate, "-keyout", key], check=True, capture_output=True)
        self.trust = ssl.create_default_context(cafile=certificate)

        site = (DEPLOY / "nginx/kgrec.conf").read_text()
        changes = {f"127.0.0.1:{8080 + n}": f"127.0.0.1:{node.port}"
                   for n, node in enumerate(nodes)}
        changes |= {"listen 443": f"listen 127.0.0.1:{self.port}", "/etc/ssl/kgrec": str(folder)}
        for example, actual in changes.items():
            assert example in site
            site = site.replace(example, actual)
        buffers = "".join(f"{kind}_temp_path {kind};\n"
                          for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
            f"http {{\n{buffers}{site}}}\n")
        self.nginx = Program(folder / "nginx.log", "nginx", "-p", folder, "-c", "nginx.conf")

    def _connection(self):
        if (thread := threading.get_ident()) not in self._connections:
            self._connections[thread] = HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE,
                                                        context=self.trust)
        return super()._connection()

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Cluster(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.copy = folder / "copy"
        self.primary = Node(
            folder / "primary", self.copy,
            ["litestream", "replicate", "-config", DEPLOY / "litestream/litestream.yml"],
            "--litestream")
        self.replicas = [
            Node(folder / name, self.copy, [DEPLOY / "litestream/follow"], "--replica",
                 "--primary", self.primary.url, "--max-lag-seconds", MAX_LAG_SECONDS)
            for name in ("first", "second")]
        self.proxy = Proxy(folder / "proxy", [self.primary, *self.replicas])
        for node in (self.primary, *self.replicas):
            self.callback(node.litestream.stop)
            self.callback(node.close)
        self.callback(self.proxy.nginx.stop)
        self.callback(self.proxy.disconnect)

    def start(self):
        self.primary.start()
        self.primary.litestream.start()
        self.primary.litestream.wait_for(lambda: any(self.copy.rglob("*.ltx")))
        for replica in self.replicas:
            replica.litestream.start()
            replica.litestream.wait_for(replica.db.exists)
            replica.start()
        self.proxy.nginx.start()
        self.proxy.nginx.wait_for(self.proxy.is_listening)

    def restore(self, target):
        subprocess.run([DEPLOY / "litestream/restore"], check=True, capture_output=True,
                       env=environment({"KGREC_DB": target, "REPLICA_URL": self.copy.as_uri()}))


class Traffic:
    """Requests through the proxy, at a bounded rate. One that fails fails the test."""

    _serial = itertools.count()

    def __init__(self, proxy, writes=True):
        self.proxy = proxy
        self.done, self.failures = 0, []
        self._ending = threading.Event()
        steps = [self._read] * 3 + [self._write] * writes
        self._threads = [threading.Thread(target=self._repeat, args=(step,)) for step in steps]

    def _read(self, n):
        assert self.proxy.recommend(f"u{n % 80}", key=API_KEY)

    def _write(self, n):
        self.proxy.post("/events", {"user": f"visitor{n}", "item": f"i{n % 80}"}, key=API_KEY)

    def _repeat(self, step):
        while not self._ending.wait(0.03):
            try:
                step(next(self._serial))
            except Exception as failure:
                self.failures.append(failure)
            self.done += 1

    def carry_on(self, requests=200):
        goal = self.done + requests
        wait_until(lambda: self.done >= goal, "more requests")

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.carry_on(50)
        return self

    def __exit__(self, *_):
        self._ending.set()
        for thread in self._threads:
            thread.join()
        print(f"{self.done} requests, {len(self.failures)} failed")
        assert not self.failures, self.failures[:3]
