"""Stored versions: restarts, rollbacks, the gate, damage, erasure and the online split."""

import contextlib
import random
import sqlite3
import threading

import pytest
from harness import ENDLESS, ids, wait_until
from simulated import simulate


def stored(server):
    return {entry["version"]: entry for entry in server.get("/admin/models")["versions"]}


def answering(server, user="u1"):
    return server.post("/recommend", {"user": user})["model"]["version"]


def query(server, sql, *arguments):
    with contextlib.closing(sqlite3.connect(server.db)) as db, db:
        return db.execute(sql, arguments).fetchall()


def test_a_rollback_survives_a_restart_and_the_last_few_versions_are_kept(loaded):
    loaded.train("lightkgcn")
    first = loaded.post("/recommend", {"user": "u1"})["items"]
    loaded.train("popular")
    assert loaded.post("/recommend", {"user": "u1", "version": 1})["items"] == first
    for _ in range(2):
        assert loaded.post("/admin/models/1/activate")["active"]
    loaded.restart()
    assert loaded.post("/recommend", {"user": "u1"})["items"] == first
    assert loaded.metrics()["kgrec_model_version"] == 1

    for _ in range(3):
        loaded.train("popular")
    assert list(stored(loaded)) == [5, 4, 3] and not loaded.get("/admin/models")["pinned"]
    assert query(loaded, "SELECT DISTINCT version FROM version_users") == [(3,), (4,), (5,)]
    assert "version 1" in loaded.refused(404, "POST", "/admin/models/1/activate")
    assert "version 1" in loaded.refused(404, "POST", "/recommend", {"user": "u1", "version": 1})


def test_the_gate_holds_back_a_version_that_lost_most_of_its_data(loaded, data):
    loaded.train("ease")
    loaded.delete("/admin/events", after=data.events[3]["time"])
    job = loaded.train("ease")
    assert not job["activated"] and "likes" in job["held_back"]
    assert answering(loaded) == 1 and loaded.metrics()["kgrec_model_held_back"] == 1
    loaded.post("/admin/models/2/activate")
    assert answering(loaded) == 2 and loaded.metrics()["kgrec_model_held_back"] == 0
    for _ in range(2):
        loaded.post("/admin/models/1/activate")
        assert loaded.get("/admin/models")["pinned"]


def test_the_gate_holds_back_a_version_that_lost_its_lead_but_not_another_kind(server):
    data = simulate(users=300)
    report = server.upload("events", data.events)
    assert server.train("ease")["activated"]
    assert server.train("ease", seed=2)["activated"]

    server.delete("/admin/events", **{"import": report["import"]})
    rng = random.Random(1)
    server.upload("events", [{**event, "item": f"i{rng.randrange(80)}"} for event in data.events])
    job = server.train("ease")
    assert not job["activated"] and "lead over popularity" in job["held_back"]
    assert server.train("popular")["activated"]


def test_a_first_model_that_popularity_beats_serves_with_a_warning(server):
    rng = random.Random(1)
    server.upload("events", [{"user": f"u{user}", "item": f"i{int(rng.paretovariate(0.5)) % 400}"}
                             for user in range(300) for _ in range(10)])
    job = server.train("lightkgcn", learning_rate=1e-6, epochs=1)
    assert job["activated"] and "Popularity beats" in job["warnings"][0]


@pytest.mark.parametrize("damage", [
    "UPDATE version_chunks SET bytes = zeroblob(length(bytes)) WHERE version = 2",
    "DELETE FROM version_chunks WHERE version = 2",
    "UPDATE version_users SET bytes = x'00' WHERE version = 2 AND position = 5",
    "UPDATE versions SET arrays = replace(arrays, '80', '90') WHERE version = 2",
    "UPDATE versions SET record = 'garbage' WHERE version = 2",
    "UPDATE versions SET format = 99 WHERE version = 2",
])
def test_a_damaged_version_gives_way_to_the_one_before(loaded, damage):
    loaded.train("popular")
    loaded.train("ease")
    loaded.stop()
    query(loaded, damage)
    assert "version 2" in loaded.run("check", status=1).stderr
    loaded.start()
    assert answering(loaded) == 1 and "damaged" in loaded.log
    assert stored(loaded)[2]["state"] == "damaged"
    assert loaded.metrics()["kgrec_models_damaged"] == 1
    assert "does not load" in loaded.refused(409, "POST", "/admin/models/2/activate")
    assert loaded.train("ease")["activated"] and answering(loaded) == 3


@pytest.mark.threads
def test_erasure_reaches_every_version_and_the_job_in_progress(loaded, data):
    loaded.train("lightkgcn")
    job = loaded.post("/admin/retrain",
                      {**ENDLESS, "options": {**ENDLESS["options"], "max_seconds": 2}})
    wait_until(lambda: loaded.get(f"/admin/jobs/{job['id']}").get("curve"), "the first epoch")
    loaded.delete("/users/u1")
    assert loaded.wait_for_job(job)["state"] == "done"

    rest = len(data.users) - 1
    assert query(loaded, "SELECT count(*) FROM version_users GROUP BY version") == [(rest,)] * 2
    for version in (1, 2):
        loaded.post(f"/admin/models/{version}/activate")
        assert loaded.post("/recommend", {"user": "u1"})["source"] == "popular"
        assert loaded.post("/recommend", {"user": "u2"})["source"] == "model"


@pytest.mark.threads
def test_swaps_under_load_fail_no_request_and_mix_no_versions(loaded):
    expected = {}
    for model in ("lightkgcn", "popular"):
        version = loaded.train(model)["version"]
        expected[version] = loaded.recommend("u1")
    done, replies = threading.Event(), []

    def ask():
        while not done.is_set():
            replies.append(loaded.request("POST", "/recommend", {"user": "u1"}))

    readers = [threading.Thread(target=ask) for _ in range(2)]
    for reader in readers:
        reader.start()
    try:
        for swap in range(20):
            loaded.post(f"/admin/models/{swap % 2 + 1}/activate")
            loaded.post("/events", {"user": "u2", "item": f"i{swap}"})
            count = len(replies)
            wait_until(lambda: len(replies) > count + 2)
    finally:
        done.set()
        for reader in readers:
            reader.join()
    assert {reply.status for reply in replies} == {200}
    assert {reply.body["model"]["version"] for reply in replies} == {1, 2}
    assert all(ids(reply.body) == expected[reply.body["model"]["version"]] for reply in replies)


def test_a_split_keeps_users_on_their_side_and_finds_the_better_version(loaded, data):
    loaded.train("ease")
    loaded.train("popular")
    assert "no split" in loaded.refused(404, "GET", "/admin/split")
    assert "another" in loaded.refused(409, "PUT", "/admin/split", {"version": 2})
    assert "share" in loaded.refused(400, "PUT", "/admin/split", {"version": 1, "share": 1})
    loaded.put("/admin/split", {"version": 1})

    # Simulated users click the first item when it is of their own group.
    replies = {user: loaded.post("/recommend", {"user": user}) for user in data.users}
    sides = {user: reply["model"]["version"] for user, reply in replies.items()}
    clicks = [{"user": user, "item": ids(reply)[0], "type": "click",
               "request_id": reply["request_id"]}
              for user, reply in replies.items() if data.group(ids(reply)[0]) == data.group(user)]
    loaded.post("/events", clicks)
    loaded.restart()

    split = loaded.get("/admin/split")
    assert split["basis"] == "replies" and split["verdict"].startswith("Version 1 gets more")
    for arm in split["arms"]:
        assert 25 < arm["replies"] == list(sides.values()).count(arm["version"])
        assert arm["clicked"] == sum(sides[click["user"]] == arm["version"] for click in clicks)
        rate = arm["click_rate"]
        assert rate["low"] <= rate["mean"] <= rate["high"]
        assert rate["mean"] == pytest.approx(arm["clicked"] / arm["replies"], abs=1e-5)
    assert {user: answering(loaded, user) for user in sides} == sides

    loaded.post("/events", [{"user": user, "item": ids(reply)[1], "type": "impression",
                             "request_id": reply["request_id"]} for user, reply in replies.items()])
    ended = loaded.delete("/admin/split")
    assert not ended["running"] and ended["basis"] == "impressions"
    assert sum(arm["shown"] for arm in ended["arms"]) == len(sides)
    assert {answering(loaded, user) for user in sides} == {2}
