"""The database file: erasure, backups, checks, and files that must be refused."""

import contextlib
import json
import resource
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import run, wait_until

PERSON, VISITOR = "rumpelstiltskin@example.com", "cookie-5f3a9c1e77"


def files_of(server):
    return sorted(server.folder.glob(f"{server.db.name}*"))


def traces(server, *names):
    """The database's files that hold one of the names."""
    return [file.name for file in files_of(server)
            if any(name.encode() in file.read_bytes() for name in names)]


def connect(path):
    return contextlib.closing(sqlite3.connect(path, isolation_level=None))


def test_an_erased_user_is_nowhere_in_the_files_and_stays_erased(server, data):
    # First and last among enough users that the pages which name them have been split.
    old = [{"user": PERSON, "item": item, "time": 1_600_000_000, "id": f"{PERSON}/{item}"}
           for item in ("i1", "i2", "i3")]
    crowd = [{"user": f"user-{n}@example.org", "item": f"i{n % 80}"} for n in range(3000)]
    server.upload("events", old + crowd + [{"user": VISITOR, "item": "i4"}])
    server.load(data)
    server.post("/events", {"user": VISITOR, "item": "i5", "id": f"{VISITOR}-click"})
    server.post(f"/users/{VISITOR}/merge", {"into": PERSON})
    server.train("lightkgcn", epochs=1)
    export = server.get("/admin/export/events")
    events = server.get("/admin/stats")["events"]
    assert traces(server, PERSON) and traces(server, VISITOR)

    assert server.delete(f"/users/{VISITOR}") == {"erased": True, "removed": 5}
    wait_until(lambda: not traces(server, PERSON, VISITOR), "the log to be emptied")

    server.kill()
    server.start()
    assert server.upload("events", export)["added"] == 0
    assert server.upload("events", [{"user": VISITOR, "item": "i4"}])["added"] == 0
    assert server.post("/events", old)["skipped"] == 3
    assert server.get("/admin/stats")["events"] == events - 5
    assert not traces(server, PERSON, VISITOR) and PERSON not in server.log

    # The same person may come back, and starts from nothing.
    server.post("/events", {"user": PERSON, "item": "i9"})
    assert server.upload("events", export)["added"] == 0
    assert server.get(f"/users/{PERSON}")["total"] == 1


def test_a_reader_delays_the_emptying_of_the_log_but_no_write(server):
    server.post("/events", {"user": PERSON, "item": "i1"})
    with connect(server.db) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM users").fetchall()
        server.delete(f"/users/{PERSON}")
        server.post("/events", {"user": "other", "item": "i1"})
    wait_until(lambda: not traces(server, PERSON), "the log to be emptied")


@pytest.mark.threads
def test_backups_under_load_hold_what_was_acknowledged_and_serve(loaded, serve, tmp_path):
    loaded.train("ease")
    answer = loaded.recommend("u1")
    stop, acknowledged = threading.Event(), []

    def write(user):
        while not stop.is_set():
            loaded.post("/events", {"user": user, "item": "i1", "id": str(len(acknowledged))})
            acknowledged.append(user)

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, user) for user in ("a", "b")]
        try:
            wait_until(lambda: acknowledged.count("a") >= 5)
            loaded.run("backup", tmp_path / "command.db")
            (tmp_path / "route.db").write_bytes(loaded.get("/admin/backup"))
            assert json.loads(loaded.run("check", "--json").stdout)["versions"] == 1
        finally:
            stop.set()
        for writer in writers:
            writer.result()

    for file in [tmp_path / "command.db", *files_of(loaded)]:
        assert file.stat().st_mode & 0o777 == 0o600, file
    assert not list(loaded.folder.glob("*backup*"))
    for name in ("command.db", "route.db"):
        restored = serve(db=tmp_path / name)
        assert restored.get("/users/a")["total"] >= 5
        assert restored.recommend("u1") == answer
        restored.post("/events", {"user": "c", "item": "i1"})


def test_a_backup_overwrites_nothing(server):
    assert "exists" in server.run("backup", server.db, status=1).stderr
    assert "ok" in server.run("check").stdout


def change(statement):
    def apply(path):
        with connect(path) as db:
            db.execute(statement)
    return apply


def overwrite(start, stop, replacement):
    def apply(path):
        content = bytearray(path.read_bytes())
        content[start:stop] = replacement
        path.write_bytes(content)
    return apply


@pytest.mark.parametrize("spoil, words", [
    (overwrite(0, None, b"user,item\n" * 100), "not a kgrec database"),
    (change("PRAGMA application_id = 0"), "not a kgrec database"),
    (change("PRAGMA user_version = 1000"), "newer kgrec"),
    (overwrite(20000, None, b""), "damaged"),
    (overwrite(8192, 16384, b"\xff" * 8192), "damaged"),
    (change("UPDATE batches SET events = CAST(x'01' || events AS BLOB)"), "a batch of events"),
    (change("DELETE FROM nodes WHERE id = 0"), "a name"),
], ids=["text", "foreign", "newer", "cut short", "bad pages", "bad events", "lost name"])
def test_a_damaged_foreign_or_newer_file_is_refused_untouched(tmp_path, spoil, words):
    path = tmp_path / "kgrec.db"
    run("import", "events", "-", "--db", path, stdin="user,item\nann,a\nbob,b\n")
    spoil(path)
    before = path.read_bytes()
    for command in (["serve", "--listen", "127.0.0.1:0"], ["check"]):
        assert words in run(*command, "--db", path, status=1).stderr
    assert path.read_bytes() == before


def test_a_link_does_not_get_a_second_server_past_the_lock(server, tmp_path):
    (tmp_path / "link.db").symlink_to(server.db)
    refusal = run("serve", "--listen", "127.0.0.1:0", "--db", tmp_path / "link.db", status=1)
    assert server.url in refusal.stderr


def test_event_types_are_read_anew_at_each_start_and_commands_follow_the_server(serve):
    server = serve()
    server.post("/events", [{"user": "ann", "item": "a", "type": "view"},
                            {"user": "bob", "item": "b", "type": "purchase"}])
    assert server.recommend("ann") == ["b"]
    server.restart("--event-types", "view:seen=0,skip:unwanted")
    assert sorted(server.recommend("ann")) == ["a", "b"]
    server.stop()
    report = server.run("import", "events", "-", stdin="user,item,type\nann,b,skip\n")
    assert "wanted" in report.stdout


@pytest.mark.plain
@pytest.mark.parametrize("kind, header, row", [
    ("items", "item,brand", "i{0},b{1}"),
    ("triples", "head,relation,tail", "i{0},brand,b{1}"),
    ("events", "user,item", "u{0},i{1}")])
def test_an_import_too_large_for_memory_is_refused_and_the_server_lives(server, kind, header, row):
    def table(count):
        return "\n".join([header] + [row.format(n, n % 100) for n in range(count)]).encode()

    path = f"/admin/import/{kind}"
    server.post(path, table(200))
    before = server.get("/admin/stats")[kind]
    with open(f"/proc/{server.process.pid}/statm") as statm:
        limit = int(statm.read().split()[5]) * resource.getpagesize() + (64 << 20)
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (limit, limit))
    assert "does not fit" in server.refused(413, "POST", path, table(400000))
    assert server.get("/admin/stats")[kind] == before
    assert server.post(path, table(300))["added"] == 100
