"""Replicas behind real Litestream and nginx. The tests share a cluster, and each leaves it well."""

import shutil
import time

import pytest

from cluster import MAX_LAG_SECONDS, Cluster, Traffic
from harness import run, segment, wait_until
from simulated import simulate

# Litestream ships and fetches once a second each. The rest is room for a loaded machine.
PROMPTLY = 20
PAGE = 4096


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.start()
        cluster.proxy.load(simulate())
        train(cluster)
        yield cluster


def reaches_replicas(cluster, what, has_it):
    began = time.monotonic()
    while not all(map(has_it, cluster.replicas)):
        assert time.monotonic() < began + PROMPTLY, f"{what} has not reached both replicas"
        time.sleep(0.1)
    print(f"{what} reached both replicas in {time.monotonic() - began:.1f} s")


def train(cluster):
    cluster.proxy.train("ease")
    version = cluster.primary.metrics()["kgrec_model_version"]
    reaches_replicas(cluster, "a model",
                     lambda replica: replica.metrics()["kgrec_model_version"] == version)


def knows(server, user):
    return server.request("GET", f"/users/{segment(user)}").status == 200


def add_user(cluster, user):
    cluster.proxy.post("/events", {"user": user, "item": "i1"})
    reaches_replicas(cluster, "an event", lambda replica: knows(replica, user))


def is_ready(server):
    return server.request("GET", "/ready").status == 200


def replies(server):
    return sum(count for name, count in server.metrics().items()
               if name.startswith("kgrec_replies_total"))


def contents(server):
    return ([server.get(f"/admin/export/{kind}") for kind in ("events", "items", "triples")],
            [server.recommend(f"u{user}") for user in range(10)])


def assert_all_agree(cluster):
    expected = contents(cluster.primary)
    wait_until(lambda: all(contents(replica) == expected for replica in cluster.replicas),
               "the replicas to equal the primary")


def test_the_proxy_spreads_reads_and_keeps_ids_whole(cluster):
    before = [replies(node) for node in (cluster.primary, *cluster.replicas)]
    with Traffic(cluster.proxy):
        add_user(cluster, "a/b ü%2F")
    assert knows(cluster.proxy, "a/b ü%2F")
    assert replies(cluster.primary) == before[0]
    assert all(replies(replica) > count for replica, count in zip(cluster.replicas, before[1:]))
    assert "max-age" in cluster.proxy.request("GET", "/health").headers["Strict-Transport-Security"]


def test_events_models_and_erasures_arrive_under_load(cluster):
    user = "someone-to-be-forgotten"
    with Traffic(cluster.proxy):
        add_user(cluster, user)
        train(cluster)
        assert all(user.encode() in replica.db.read_bytes() for replica in cluster.replicas)
        cluster.proxy.delete(f"/users/{user}")
        reaches_replicas(cluster, "an erasure", lambda replica: not knows(replica, user))
        cluster.proxy.delete("/items/i2")
    assert_all_agree(cluster)
    assert not any(user.encode() in replica.db.read_bytes() for replica in cluster.replicas)


def test_a_replica_points_writers_to_the_primary(cluster):
    for method, path, body in (("POST", "/events", {"user": "u1", "item": "i1"}),
                               ("DELETE", "/users/u1", None), ("POST", "/admin/retrain", None)):
        assert cluster.primary.url in cluster.replicas[0].refused(409, method, path, body)


def test_no_read_fails_when_replicas_are_killed(cluster):
    with Traffic(cluster.proxy) as traffic:
        before = replies(cluster.primary)
        for replica in cluster.replicas:
            replica.kill()
            traffic.carry_on()
        assert replies(cluster.primary) > before
        for replica in cluster.replicas:
            replica.start()
        wait_until(lambda: all(map(replies, cluster.replicas)), "reads to return to the replicas")
    assert_all_agree(cluster)


def test_a_replica_goes_stale_without_its_follower_and_recovers_with_it(cluster):
    stalled, healthy = cluster.replicas
    with Traffic(cluster.proxy):
        stalled.litestream.kill()
        cluster.proxy.delete("/users/u79")
        wait_until(lambda: not is_ready(stalled), "/ready to fail")
        assert "stale" in stalled.refused(503, "GET", "/ready")
        assert stalled.metrics()["kgrec_replica_lag_seconds"] > MAX_LAG_SECONDS
        assert is_ready(healthy)
        stalled.litestream.start()
        reaches_replicas(cluster, "a fresh heartbeat", is_ready)
        add_user(cluster, "after-the-follower-restarted")
    assert not knows(stalled, "u79")
    assert_all_agree(cluster)


def test_a_replica_waits_out_an_update_that_broke_off(cluster):
    """Litestream writes pages in order and in place, and unlocks the file if a download fails."""
    torn, healthy = cluster.replicas
    add_user(cluster, "torn")
    torn.litestream.kill()
    cluster.proxy.post("/events", {"user": "torn", "item": "i3"})
    wait_until(lambda: healthy.get("/users/torn")["total"] == 2)
    with torn.db.open("r+b") as file:
        file.seek(PAGE)  # the second page has the number of the last change, and none of its rows
        file.write(healthy.db.read_bytes()[PAGE:2 * PAGE])
    time.sleep(1)  # several polls
    torn.litestream.start()
    reaches_replicas(cluster, "the event", lambda node: node.get("/users/torn")["total"] == 2)
    assert_all_agree(cluster)


def test_reads_go_on_while_the_primary_is_dead(cluster):
    with Traffic(cluster.proxy, writes=False) as traffic:
        cluster.primary.kill()
        wait_until(lambda: not any(map(is_ready, cluster.replicas)), "the heartbeat to age")
        traffic.carry_on()
        cluster.primary.start()
        add_user(cluster, "after-the-primary-restarted")
    assert_all_agree(cluster)


def test_a_restored_copy_is_sound_private_and_complete(cluster, tmp_path):
    with Traffic(cluster.proxy):
        add_user(cluster, "before-the-restore")
        cluster.restore(copy := tmp_path / "restored.db")
    run("check", "--db", copy)
    assert copy.stat().st_mode & 0o077 == 0
    assert "before-the-restore" in run("export", "events", "--db", copy).stdout


def test_replicas_follow_a_primary_that_lost_its_disk(cluster):
    primary = cluster.primary
    add_user(cluster, "shipped")
    with Traffic(cluster.proxy, writes=False):
        primary.litestream.kill()
        primary.post("/events", {"user": "never-shipped", "item": "i1"})
        primary.kill()
        shutil.rmtree(primary.folder)
        primary.folder.mkdir()

        cluster.restore(primary.db)
        primary.start()
        primary.litestream.start()
        assert knows(primary, "shipped") and not knows(primary, "never-shipped")
        add_user(cluster, "on-the-new-disk")
        train(cluster)
    assert_all_agree(cluster)
