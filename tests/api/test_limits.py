"""Malformed, oversized, slow and numerous requests."""

import json
import re
import resource
import select
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from disk import STALL, Disk
from harness import wait_until
from wire import Wire, allow_many_connections

MIB = 1 << 20


@pytest.fixture(scope="module")
def shared(serve_for_module):
    return serve_for_module("--max-upload-mb", 1)


@pytest.mark.parametrize("body, status, words", [
    (b"", 400, "empty"),
    (b'{"user": "u",\n "item": }', 400, "line 2, column 10"),
    (b'{"user": "a", "user": "b"}', 400, "duplicate"),
    (b'{"user": "\xff"}', 400, "malformed JSON"),
    (b'{"user": "a\\u0000"}', 400, "\\u0000"),
    (b'{"user": 123456789012345678901234}', 400, "send a long id as text"),
    (b'"text"', 400, "expected a JSON object, not text"),
    (b"[" * 33 + b"]" * 33, 400, "32 levels"),
    (b"[" + b"{}," * 1_000_000 + b"{}]", 413, "250000 values"),
    (b"[" + b"{}," * 10_000 + b"{}]", 413, "the limit is 10000"),
    (b" " * (8 * MIB + 1), 413, "MiB"),
], ids=lambda value: None if isinstance(value, (int, str)) else "")
def test_a_bad_body_names_its_fault(shared, body, status, words):
    assert words in shared.refused(status, "POST", "/events", body)


def test_a_full_batch_is_taken(shared):
    events = [{"user": number % 100, "item": '["{' * 20, "id": number} for number in range(10_000)]
    assert shared.post("/events", events)["added"] == 10_000


def test_unknown_paths_methods_and_options_are_refused(shared):
    assert "/openapi.yaml" in shared.refused(404, "GET", "/nowhere")
    reply = shared.request("GET", "/triples")
    assert (reply.status, reply.headers["Allow"]) == (405, "POST, DELETE")
    assert "no query string" in shared.refused(400, "DELETE", "/users/1", dry_run=True)
    assert "no body" in shared.refused(400, "DELETE", "/users/1", {"dry_run": True})
    assert "twice" in shared.refused(400, "GET", "/users?q=a&q=b")
    assert "from 1 to 1000" in shared.refused(400, "GET", "/users", limit="many")


def test_headers_have_a_limit(shared):
    for size, status in ((14_000, 200), (33_000, 431)):
        with Wire(shared) as wire:
            assert wire.head("GET", "/health", Cookie="c" * size).response().status == status


def test_a_write_whose_headers_leave_no_room_to_reply_is_not_made(shared):
    for size in range(32_000, 32_800, 40):
        with Wire(shared) as wire, suppress(ConnectionError):
            wire.request("PUT", "/items/padded", {}, Padding="p" * size)
            assert wire.response().status == 431
    shared.refused(404, "GET", "/items/padded")
    with Wire(shared) as wire:
        assert "30 KiB" in wire.head("GET", "/health", Padding="p" * 31_000).reply()[1]["detail"]
    assert shared.metrics()['kgrec_requests_total{method="",route="other",status="431"}'] > 0


@pytest.mark.parametrize("headers", [
    {"Transfer_Encoding": "gzip"},
    {"Transfer_Encoding": "chunked", "Content_Length": 2},
    {"Content_Length": 2, "content_length": 3},
])
def test_a_body_whose_end_is_unclear_is_refused(shared, headers):
    with Wire(shared) as wire:
        assert wire.head("POST", "/events", **headers).reply()[0] == 400
        assert wire.is_closed()


def test_a_refusal_does_not_wait_for_a_large_body(shared):
    with Wire(shared) as wire:
        assert wire.head("POST", "/events", Content_Length=1 << 40).reply()[0] == 413
    with Wire(shared) as wire:
        wire.head("POST", "/admin/import/events", key="wrong", Content_Length=MIB)
        assert wire.reply()[0] == 401


def test_a_small_refusal_keeps_the_connection(shared):
    with Wire(shared) as wire:
        assert wire.request("POST", "/events", [], key="wrong").reply()[0] == 401
        assert wire.request("POST", "/events", []).reply()[0] == 200


def test_chunked_bodies_are_counted(shared):
    def upload(rows):
        with Wire(shared) as wire:
            wire.head("POST", "/admin/import/events?dry_run=true", Transfer_Encoding="chunked")
            for chunk in (b"user,item\n", b"u,i\n" * rows, b""):
                wire.send(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            return wire.reply()

    assert upload(3)[1]["rows"] == 3
    status, problem = upload(MIB // 4)
    assert status == 413 and "--max-upload-mb" in problem["detail"]
    assert not list(shared.folder.glob("*spool*"))


def test_large_bodies_share_a_budget(shared):
    def busy():
        return shared.request("POST", "/events", b"[]" + b" " * MIB).status == 503

    with ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(Wire(shared)).begin("POST", "/events", 8 * MIB).send(
                b" " * (8 * MIB - 1))
            wait_until(lambda: not unread_bytes(shared))
        assert busy()
        shared.post("/events", [])
    wait_until(lambda: not busy())


def unread_bytes(server):
    """What the kernel still holds of the traffic to and from the server."""
    with open("/proc/net/tcp") as table:
        rows = [line.split() for line in table if f"0100007F:{server.port:04X}" in line]
    return sum(int(queue, 16) for row in rows for queue in row[4].split(":"))


@pytest.mark.plain
def test_every_limit_at_once_fits_under_a_cap_on_memory(serve, data):
    """Past the cap an allocation fails, and the server aborts."""
    server = serve("--threads", 2, start=False)
    disk = Disk.under(server)
    server.start().load(data)
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    cap = int(re.search(r"VmData:\s*(\d+) kB", status)[1]) * 1024 + 600 * MIB
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))
    allow_many_connections()

    batch = json.dumps([{"user": 1, "item": 2, "time": 1e9, "type": "v", "id": 3}] * 10_000)
    widest = {"user": "u0", "k": 1000, "explain": True,
              **dict.fromkeys(("history", "candidates"), [f"i{n % 80}" for n in range(10_000)])}
    floods = [(10, "/events", b'{"item": [' + b"{}," * 124_000 + b"{}]}", {400}),
              (3, "/events", b"[]" + b" " * (8 * MIB - 2), {200, 503}),
              (10, "/recommend", widest, {200, 503}),
              (45, "/events", batch.encode(), {200, 503})]
    disk.spoil(STALL)
    with ExitStack() as stack:
        stack.callback(disk.mend)
        for _ in range(1900):
            stack.enter_context(Wire(server)).head("POST", "/events", Content_Length=32_000).send(
                b" " * 31_999)
        sent = [(stack.enter_context(Wire(server)).request("POST", path, body), statuses)
                for count, path, body, statuses in floods for _ in range(count)]
        wait_until(lambda: any('route="/events",status="503"' in name for name in server.metrics()))
        server.get("/health")
        disk.mend()
        replies = [(*wire.reply(), statuses) for wire, statuses in sent]
    assert all(status in statuses for status, _, statuses in replies)
    assert any("waiting for the disk" in body.get("detail", "") for _, body, _ in replies)
    assert server.post("/events", batch)["repeated"] == 10_000


def test_idle_and_dribbling_clients_are_cut_off(serve):
    server = serve("--idle-seconds", 1)
    with Wire(server) as idle, Wire(server) as in_headers, Wire(server) as in_body:
        in_headers.send(b"GET /health HTTP/1.1\r\nPadding: ")
        in_body.head("POST", "/events", Content_Length=30_000)
        dribbling = [in_headers.socket, in_body.socket]
        for _ in range(600):
            closed = select.select(dribbling, [], [], 0.1)[0] if dribbling else []
            dribbling = [each for each in dribbling if each not in closed and each.send(b" ")]
        assert not dribbling and idle.is_closed() and in_headers.is_closed() and in_body.is_closed()


def test_connections_over_the_limit_get_503_and_health(serve):
    server = serve("--max-connections", 4)
    server.disconnect()
    with ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(Wire(server)).request("GET", "/health").reply()
        assert "--max-connections" in server.refused(503, "GET", "/admin/stats")
        assert server.get("/health") == {"status": "alive"}
    wait_until(lambda: server.request("GET", "/admin/stats").status == 200)


@pytest.fixture(scope="module")
def bulky(serve_for_module):
    """Its export of items is more than the sockets between a server and a client will hold."""
    server = serve_for_module()
    for batch in range(3):
        server.post("/items", [{"item": f"{batch}-{number}", "attributes": {"text": "x" * 100_000}}
                               for number in range(60)])
    return server


@pytest.mark.threads
def test_a_flood_of_slow_requests_starves_nothing(bulky):
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(Wire(bulky)).request("GET", "/admin/export/items")
        wait_until(lambda: any('route="/admin/export/items",status="503"' in name
                               for name in bulky.metrics()))
        bulky.get("/health")
        bulky.get("/admin/jobs")
        bulky.post("/events", {"user": "u", "item": "0-0"})
    wait_until(lambda: bulky.request("GET", "/admin/export/triples").status == 200)
    assert bulky.request("GET", "/admin/export/items").data.count(b"x") > 180 * 100_000
