"""kill -9 at random moments, while the server writes, imports, trains and publishes."""

import itertools
import random
import shutil
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException

import pytest

from disk import KILL, LONG, SEED, Disk, exported
from harness import wait_until
from simulated import START

DATABASES, KILLS_EACH = (25, 8) if LONG else (1, 4)
IMPORTED_EVENTS = 2500  # more than one batch
MODELS = [("popular", {}), ("ease", {}), ("lightkgcn", {"epochs": 3})]


class Ledger:
    """Each change writes rows that carry a name of its own, and is there whole or not at all."""

    def __init__(self, server):
        self.server = server
        self.numbers = itertools.count()
        self.possible = {}  # by name, how many rows may carry it
        self.version = server.train("popular")["version"]

    def change(self, rows, send):
        name = f"change-{next(self.numbers)}"
        self.possible[name] = {0, rows}
        send(name)
        self.possible[name] = {rows}
        return name

    def write(self):
        server = self.server
        self.change(2, lambda name: server.post("/triples", [
            {"head": item, "relation": "near", "tail": name} for item in ("i1", "i2")]))
        self.change(1, lambda name: server.put(f"/items/{name}", {"attributes": {"price": 1}}))
        _, erased = (self.change(2, lambda name: server.post("/events", [
            {"user": name, "item": item} for item in ("i1", "i2")])) for _ in range(2))
        self.possible[erased] = {0, 2}
        server.delete(f"/users/{erased}")
        self.possible[erased] = {0}

    def load(self):
        upload = self.server.upload
        self.change(IMPORTED_EVENTS, lambda name: upload("events", "user,item,time\n" + "".join(
            f"{name},i{row % 10},{START + row}\n" for row in range(IMPORTED_EVENTS))))
        self.change(20, lambda name: upload("triples", [
            {"head": f"i{row}", "relation": "near", "tail": name} for row in range(20)]))
        self.change(20, lambda name: upload("items", [
            {"item": f"{name}-{row}", "title": name} for row in range(20)]))

    def train(self):
        model, options = MODELS[next(self.numbers) % len(MODELS)]
        job = self.server.train(model, **options)
        if job["activated"]:
            self.version = job["version"]

    def verify(self):
        found = Counter(cell for kind in ("events", "items", "triples")
                        for row in exported(self.server, kind) for cell in row.values())
        for name, possible in self.possible.items():
            assert found[name] in possible, name
            self.possible[name] = {found[name]}
        reply = self.server.post("/recommend", {"user": "u0"})
        assert reply["source"] == "model" and len(reply["items"]) == 10
        assert reply["model"]["version"] >= self.version


def until_killed(work):
    with suppress(ConnectionError, HTTPException):
        while True:
            work()


def kill_at_random(server, disk, ledger, rng):
    """Half the kills come by the clock, and half between two of the server's calls to the disk."""
    with ThreadPoolExecutor() as pool:
        threads = [pool.submit(until_killed, work)
                   for work in (ledger.write, ledger.load, ledger.train)]
        try:
            if rng.random() < 0.5:
                time.sleep(rng.uniform(0, 0.4))
            else:
                disk.spoil(KILL, after=rng.randrange(1500))
                wait_until(lambda: any(thread.done() for thread in threads))
        finally:
            server.process.kill()
    server.kill()
    disk.mend()
    for thread in threads:
        thread.result()


def interrupted(server):
    """What a copy of the files shows to have been under way."""
    for suffix in ("", "-wal"):
        shutil.copy(f"{server.db}{suffix}", server.folder / f"copy{suffix}")
    signs = {"an import being stored": "imports WHERE published IS NULL",
             "a job running": "jobs WHERE record ->> 'state' = 'running'",
             "a version being stored or dropped": "versions WHERE record IS NULL"}
    with closing(sqlite3.connect(server.folder / "copy")) as db:
        return [name for name, rows in signs.items()
                if db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]]


@pytest.mark.plain
def test_a_kill_loses_nothing_acknowledged_and_leaves_nothing_half_done(serve, data):
    rng, tally = random.Random(SEED), Counter()
    for _ in range(DATABASES):
        server = serve("--retrain-every", 0, start=False)
        disk = Disk.under(server)
        server.start().load(data)
        ledger = Ledger(server)
        for _ in range(KILLS_EACH):
            kill_at_random(server, disk, ledger, rng)
            tally.update(["kills", *interrupted(server)])
            server.start()
            ledger.verify()
            server.run("check")
        tally["changes"] += len(ledger.possible)
        server.stop()
    print(dict(tally))
