"""A disk that is full, failing or stalled."""

import errno
import itertools
import random
import resource
import select
from contextlib import ExitStack

import pytest

from disk import FOR_EVER, LONG, SEED, STALL, Disk, exported
from harness import to_csv, wait_until
from simulated import START, simulate
from wire import Wire, allow_many_connections

pytestmark = pytest.mark.plain


@pytest.fixture
def site(serve):
    server = serve("--retrain-every", 0, "--max-connections", 4400, start=False)
    disk = Disk.under(server)
    server.start().load(simulate(users=12, items=12, groups=2, events_per_user=5))
    server.train("popular")
    yield server, disk
    disk.mend()


def state(server):
    return {"model": server.post("/recommend", {"user": "u0"})["model"],
            **{kind: exported(server, kind) for kind in ("events", "items", "triples")}}


def mentions(found, name):
    return sum(name in row.values() for kind in ("events", "items", "triples")
               for row in found[kind])


def three(kind, name):
    """Three rows that each mention `name`."""
    return [{"events": {"user": name, "item": f"i{number}", "time": START},
             "items": {"item": f"i{number}", "title": name},
             "triples": {"head": f"i{number}", "relation": "near", "tail": name}}[kind]
            for number in range(3)]


class Change:
    """attempt() returns None, or the cause of its failure; is_whole() judges a success."""

    stride = 1  # the short run tries one point in this many

    def prepare(self, server, name):
        pass

    def attempt(self, server, name):
        reply = server.request(*self.request(name))
        assert reply.status in (200, 500, 507), reply.data
        return None if reply.status == 200 else reply.body["detail"]

    def is_whole(self, before, after, name):
        return mentions(after, name) == 3


class Post(Change):
    def request(self, name):
        return "POST", "/events", three("events", name)


class Erasure(Change):
    stride = 7

    def prepare(self, server, name):
        server.post("/events", three("events", name))

    def request(self, name):
        return "DELETE", f"/users/{name}"

    def is_whole(self, before, after, name):
        return mentions(after, name) == 0


class Import(Change):
    stride = 7

    def __init__(self, kind):
        self.kind = kind

    def request(self, name):
        return "POST", f"/admin/import/{self.kind}", to_csv(three(self.kind, name))


class Backup(Change):
    stride = 13

    def request(self, name):
        return "GET", "/admin/backup"

    def is_whole(self, before, after, name):
        return after == before


class Training(Change):
    stride = 13

    def attempt(self, server, name):
        reply = server.request("POST", "/admin/retrain", {"model": "popular"})
        assert reply.status in (202, 500, 507), reply.data
        if reply.status != 202:
            return reply.body["detail"]
        return server.wait_for_job(reply.body).get("error")

    def is_whole(self, before, after, name):
        return after["model"]["version"] > before["model"]["version"]


CHANGES = {"post": Post(), "erasure": Erasure(), "backup": Backup(), "training": Training(),
           **{f"import-{kind}": Import(kind) for kind in ("events", "items", "triples")}}
FAULTS = list(itertools.product((errno.ENOSPC, errno.EIO), (1, FOR_EVER)))


def try_fault(server, disk, change, point, fault, count):
    """Returns whether the change got as far as the fault, and whether it then failed."""
    name = f"name-{point}-{fault}-{count}"
    change.prepare(server, name)
    before = state(server)
    disk.spoil(fault, point, count)
    cause = change.attempt(server, name)
    after = state(server)
    struck = disk.mend()
    if cause is None:
        assert change.is_whole(before, after, name), name
        return struck, False
    assert struck and after == before, name
    words = ("is full", "no room") if fault == errno.ENOSPC else ("I/O error",)
    assert any(word in cause for word in words), f"{name}: {cause}"
    assert change.attempt(server, name) is None, name
    assert change.is_whole(before, state(server), name), name
    return True, True


@pytest.mark.parametrize("kind", CHANGES)
def test_each_write_and_sync_in_turn_may_fail(site, kind):
    (server, disk), change, rng = site, CHANGES[kind], random.Random(SEED)
    stride = 1 if LONG else change.stride
    outcomes = []
    for point in itertools.count(rng.randrange(stride), stride):
        latest = [try_fault(server, disk, change, point, *fault)
                  for fault in (FAULTS if LONG else [rng.choice(FAULTS)])]
        outcomes += latest
        if not any(struck for struck, _ in latest):
            break
    struck, failed = map(sum, zip(*outcomes))
    print(f"{kind}: {struck} faults at {point} points; {failed} failed the change")
    assert failed

    before = state(server)
    server.kill()
    server.run("check")
    assert state(server.start()) == before


def test_a_write_is_synced_before_it_is_acknowledged(site):
    server, disk = site
    for change in (Post(), Import("items")):
        calls = disk.calls
        assert change.attempt(server, "synced") is None
        assert disk.calls > calls and disk.unsynced == 0


def test_a_server_starts_and_reads_on_a_full_disk(site):
    server, disk = site
    before = state(server)
    server.kill()
    server.prefix = ("prlimit", f"--fsize={64 << 10}:unlimited")
    assert state(server.start()) == before
    assert "is full" in server.refused(507, "POST", "/events", three("events", "new"))
    upload = b"user,item\n" + b"u,i\n" * 50_000
    assert "beside the database" in server.refused(507, "POST", "/admin/import/events", upload)
    assert state(server) == before

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert server.post("/events", three("events", "new"))["added"] == 3


def test_a_full_write_queue_answers_503_and_loses_nothing(site):
    server, disk = site
    allow_many_connections()
    event = {"user": "patient", "item": "i0"}
    disk.spoil(STALL)
    with ExitStack() as stack:
        def post(number):
            return stack.enter_context(Wire(server)).request("POST", "/events",
                                                             {**event, "id": number})

        wires = [post(0)]
        wait_until(lambda: disk.calls > disk.first)
        wires += [post(number + 1) for number in range(4096)]
        wait_until(lambda: server.metrics()["kgrec_queued_writes"] == 4096)

        reply = server.request("POST", "/events", event)
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
        assert "4096 writes are waiting" in reply.body["detail"]
        assert server.recommend("u0")
        early = select.poll()
        for wire in wires:
            early.register(wire.socket, select.POLLIN)
        assert not early.poll(0)

        disk.mend()
        assert {wire.socket.recv(12) for wire in wires} == {b"HTTP/1.1 200"}
    assert mentions(state(server), "patient") == 4097
