"""The command line, settings, logs, metrics, pages, replicas and shutdown."""

import json
import os
import re
import signal
import socket
import subprocess

import pytest
import yaml

from contract import ROOT
from harness import environment, run, wait_until
from wire import Wire


@pytest.fixture(scope="module")
def shared(serve_for_module):
    return serve_for_module()


def test_every_command_has_help():
    commands = re.findall(r"^  (\w+) ", run("--help").stdout, re.MULTILINE)
    assert {"serve", "import", "train"} <= set(commands)
    for command in commands:
        assert "--db" in run(command, "--help").stdout
    assert re.fullmatch(r"kgrec \d+\.\d+\.\d+\n", run("--version").stdout)
    assert "unknown command 'srve'" in run("srve", status=1).stderr


def test_the_manual_lists_every_setting_with_its_default():
    rows = dict(re.findall(r"^\| `(--[a-z-]+)[^|]*\|([^|]*)\|",
                           (ROOT / "docs/configuration.md").read_text(), re.MULTILINE))
    flags = dict(re.findall(r"^  (--[a-z-]+)(.*)", run("serve", "--help").stdout, re.MULTILINE))
    assert set(rows) == set(flags)
    for flag, text in flags.items():
        if default := re.search(r"\(default: (\S+)\)$", text):
            assert f"`{default[1]}`" in rows[flag]


@pytest.mark.parametrize("flags, env, words", [
    (["--treads", "2"], {}, "--treads"),
    (["extra"], {}, "unexpected argument 'extra'"),
    (["--threads", "many"], {}, "--threads must be an integer from 0 to"),
    ([], {"KGREC_TOKEN_RATE": "-1"}, "KGREC_TOKEN_RATE must be an integer"),
    ([], {"KGREC_REPLICA": "maybe"}, "KGREC_REPLICA must be true or false"),
    (["--listen", "8080"], {}, "HOST:PORT"),
    (["--allow-origin", "https://shop.example/"], {}, "nothing after them"),
    (["--event-types", "view:wieght=2"], {}, "--event-types"),
    ([], {"KGREC_API_KEY": "same-key-0123456789", "KGREC_ADMIN_KEY": "same-key-0123456789"},
     "must differ"),
    ([], {"KGREC_ADMIN_KEY": "hello,a-long-password-with-a-comma"}, "at least 16 characters"),
])
def test_a_bad_setting_stops_the_start(tmp_path, flags, env, words):
    done = run("serve", "--listen", "127.0.0.1:0", *flags, env=env, cwd=tmp_path, status=1)
    assert words in done.stderr


def test_a_flag_wins_over_its_variable(serve):
    env = {"KGREC_MAX_CONNECTIONS": 7, "KGREC_TREADS": 1}
    server = serve(env=env)
    assert server.metrics()["kgrec_max_connections"] == 7
    assert "KGREC_TREADS" in server.log and "KGREC_MAX_CONNECTIONS" not in server.log
    assert serve("--max-connections", 9, env=env).metrics()["kgrec_max_connections"] == 9


def test_a_taken_address_or_database_is_refused(shared, tmp_path):
    taken = run("serve", "--listen", f"127.0.0.1:{shared.port}", cwd=tmp_path, status=1)
    assert "already in use" in taken.stderr and not list(tmp_path.iterdir())
    held = shared.run("serve", "--listen", "127.0.0.1:0", status=1).stderr
    assert str(shared.db) in held and not re.search("listening|\"ready", held)
    shared.post("/events", {"user": "u", "item": "i"})


def test_a_command_beside_a_server_prints_a_line_that_works(serve, tmp_path):
    no_keys = {"KGREC_API_KEY": None, "KGREC_ADMIN_KEY": None}
    server = serve(env=no_keys)
    path = tmp_path / "it's [new] {1}.csv"
    path.write_text("who,item\nu,i\n")
    refusal = server.run("import", "events", path, "--user", "who", env=no_keys, status=1).stderr
    line = next(line for line in refusal.splitlines() if "curl " in line)
    done = subprocess.run(["sh", "-c", line], capture_output=True, check=True,
                          env=environment({**no_keys, "no_proxy": "*"}))
    assert json.loads(done.stdout)["added"] == 1


def test_metrics_count_by_route_and_status(server):
    for user in ("a", "b", "c"):
        server.post("/events", {"user": user, "item": "i"})
        server.refused(404, "GET", f"/items/secret-{user}")
    server.refused(404, "GET", "/secret")
    metrics = server.metrics()
    labels = 'method="GET",route="/items/{id}",status="404"'
    assert metrics[f"kgrec_requests_total{{{labels}}}"] == 3
    buckets = [count for name, count in metrics.items() if f"_bucket{{{labels}" in name]
    assert buckets == sorted(buckets) and buckets[-1] == 3
    assert metrics['kgrec_requests_total{method="POST",route="/events",status="200"}'] == 3
    assert (metrics["kgrec_users"], metrics["kgrec_events"], metrics["kgrec_ready"]) == (3, 3, 1)
    assert metrics["process_resident_memory_bytes"] > 1e6
    assert not [name for name in metrics if "secret" in name]


def test_each_log_line_is_one_event(server):
    server.delete("/admin/events", item="secret")
    server.stop()
    events = [json.loads(line) for line in server.log.splitlines()]
    assert all({"time", "level", "message"} <= set(event) for event in events)
    assert {"starting", "ready", "admin request", "stopped"} <= {e["message"] for e in events}
    assert "secret" not in server.log


def test_the_description_is_served_in_both_forms(shared):
    text = (ROOT / "openapi.yaml").read_bytes()
    assert shared.get("/openapi.yaml", key=None) == text
    assert shared.get("/openapi.json", key=None) == yaml.load(text, Loader=yaml.CSafeLoader)


def test_the_console_is_served_under_a_strict_policy(shared):
    reply = shared.request("GET", "/?from=bookmark", key=None)
    assert reply.data == (ROOT / "server/console/index.html").read_bytes()
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert shared.request("HEAD", "/", key=None).status == 200
    shared.refused(404, "GET", "/console/absent.js")


@pytest.mark.plain
def test_openblas_keeps_no_threads(serve):
    def threads(server):
        return len(os.listdir(f"/proc/{server.process.pid}/task"))

    assert threads(serve()) == threads(serve(env={"OPENBLAS_NUM_THREADS": 1}))


def test_a_replica_follows_refuses_writes_and_goes_stale(serve):
    primary = serve("--litestream")
    replica = serve("--replica", "--primary", "https://primary.example", "--max-lag-seconds", 2,
                    db=primary.db)
    event = {"user": "u", "item": "i"}
    assert "https://primary.example" in replica.refused(409, "POST", "/events", event)
    replica.refused(409, "POST", "/admin/retrain")
    primary.post("/events", event)
    wait_until(lambda: replica.request("GET", "/users/u").status == 200)

    primary.stop()
    wait_until(lambda: replica.request("GET", "/ready").status == 503)
    assert replica.metrics()["kgrec_replica_lag_seconds"] > 2
    replica.get("/health")
    assert replica.get("/users/u")["total"] == 1


@pytest.mark.threads
def test_sigterm_finishes_the_requests_in_flight(server):
    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) == 0

    event, rows = b'{"user": "a", "item": "i"}', b"user,item\nb,i\n"
    with Wire(server) as idle, Wire(server) as posting, Wire(server) as importing:
        posting.begin("POST", "/events", len(event))
        importing.begin("POST", "/admin/import/events", len(rows))
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: not listening())
        assert posting.send(event).reply()[1]["added"] == 1
        assert importing.send(rows).reply()[1]["added"] == 1
        assert idle.is_closed()
    assert server.restart().get("/admin/stats")["events"] == 2
