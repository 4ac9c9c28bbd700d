"""The job queue: refusals, cancelling, restarts and the schedule."""

import contextlib
import json
import resource
import sqlite3

import pytest
from harness import ENDLESS, wait_until
from simulated import simulate

EAGER = ("--retrain-every", "1", "--retrain-quiet", "0")


def start_endless(server):
    job = server.post("/admin/retrain", ENDLESS)
    wait_until(lambda: server.get(f"/admin/jobs/{job['id']}").get("curve"), "the first epoch")
    return job["id"]


def jobs(server):
    return server.get("/admin/jobs")["jobs"]


def test_a_wrong_request_names_its_cause_and_queues_nothing(loaded):
    for body, words in [
        ({"model": "svd"}, ["svd", "lightkgcn", "popular"]),
        ({"modle": "ease"}, ["modle", "model", "options"]),
        ({"options": {"sede": 1}}, ["sede", "seed"]),
        ({"options": {"seed": 1.5}}, ["seed", "whole number"]),
        ({"options": {"max_seconds": "soon"}}, ["max_seconds", "soon"]),
        ({"options": []}, ["options"]),
        ('{"model": ', ["JSON"]),
    ]:
        detail = loaded.refused(400, "POST", "/admin/retrain", body)
        assert all(word in detail for word in words), detail
    assert jobs(loaded) == []
    assert "no job 9" in loaded.refused(404, "GET", "/admin/jobs/9")


def test_training_on_nothing_fails_with_the_cause(server):
    job = server.wait_for_job(server.post("/admin/retrain"))
    assert job["state"] == "failed" and "event" in job["error"]


def test_a_diverging_job_leaves_the_old_model_serving(loaded):
    loaded.train("lightkgcn")
    before = loaded.recommend("u1")
    wish = {"model": "lightkgcn", "options": {"learning_rate": 1000}}
    job = loaded.wait_for_job(loaded.post("/admin/retrain", wish))
    assert job["state"] == "failed" and "diverge" in job["error"]
    assert [version["version"] for version in loaded.get("/admin/models")["versions"]] == [1]
    assert loaded.recommend("u1") == before
    assert loaded.metrics()['kgrec_job_duration_seconds_count{state="failed"}'] == 1


@pytest.mark.threads
def test_jobs_queue_once_up_to_a_limit_and_can_be_cancelled(loaded):
    running = start_endless(loaded)
    wishes = [{"model": "popular", "options": {"seed": seed}} for seed in range(17)]
    queued = [loaded.post("/admin/retrain", wish)["id"] for wish in wishes[:16]]
    assert loaded.post("/admin/retrain", wishes[3])["id"] == queued[3]
    assert "16 jobs" in loaded.refused(503, "POST", "/admin/retrain", wishes[16])
    assert loaded.recommend("u1")

    for job in queued[1:]:
        assert loaded.delete(f"/admin/jobs/{job}")["state"] == "cancelled"
    loaded.delete(f"/admin/jobs/{running}")
    assert loaded.wait_for_job(running)["state"] == "cancelled"
    assert loaded.wait_for_job(queued[0])["version"] == 1
    assert "done" in loaded.refused(409, "DELETE", f"/admin/jobs/{queued[0]}")


def test_a_stopped_job_runs_again_but_one_that_keeps_dying_does_not(loaded):
    job = start_endless(loaded)

    def is_running():
        return loaded.get(f"/admin/jobs/{job}")["state"] == "running"

    for _ in range(3):
        loaded.restart()
        wait_until(is_running)
    for _ in range(3):
        wait_until(is_running)
        loaded.kill()
        loaded.start()
    assert "died 3 times" in loaded.wait_for_job(job)["error"]


@pytest.mark.plain
def test_a_job_that_would_not_fit_in_memory_fails_before_it_starts(loaded):
    loaded.upload("items", [{"item": f"more{n}"} for n in range(100000)])
    with open(f"/proc/{loaded.process.pid}/statm") as statm:
        limit = int(statm.read().split()[0]) * resource.getpagesize() + (300 << 20)
    resource.prlimit(loaded.process.pid, resource.RLIMIT_AS, (limit, limit))
    wish = {"model": "lightkgcn", "options": {"dimensions": 512}}
    job = loaded.wait_for_job(loaded.post("/admin/retrain", wish))
    assert job["state"] == "failed" and "of memory" in job["error"]
    assert loaded.recommend("u1")


def test_a_server_that_is_only_given_data_ends_up_with_a_model(serve, data):
    server = serve(*EAGER)
    server.load(data)
    wait_until(lambda: server.get("/admin/models")["active"], "a scheduled model")
    assert jobs(server)[-1]["scheduled"]
    assert server.post("/recommend", {"user": "u1"})["model"]["name"] == "auto"


def test_the_schedule_repeats_the_last_choice_and_respects_a_rollback(loaded):
    loaded.train("ease")
    loaded.train("popular", seed=7)
    loaded.restart(*EAGER)
    loaded.post("/events", {"user": "u1", "item": "i2"})
    wait_until(lambda: loaded.get("/admin/models")["active"] == 3, "a scheduled retrain")
    assert jobs(loaded)[0]["request"] == {"model": "popular", "options": {"seed": 7}}

    loaded.post("/admin/models/1/activate")
    loaded.post("/events", {"user": "u1", "item": "i3"})
    wait_until(lambda: loaded.metrics()["kgrec_model_age_seconds"] > 4, "the schedule to pass")
    assert len(jobs(loaded)) == 3 and loaded.get("/admin/models")["pinned"]
    loaded.post("/admin/models/3/activate")
    wait_until(lambda: loaded.get("/admin/models")["active"] == 4, "the schedule to resume")


def test_a_scheduled_job_gives_way_to_a_requested_one(serve, data):
    server = serve()
    server.load(data)
    server.train(ENDLESS["model"], **ENDLESS["options"], max_seconds=2)
    server.post("/events", {"user": "u1", "item": "i2"})
    server.restart(*EAGER)
    wait_until(lambda: jobs(server)[0]["state"] == "running", "the scheduled job")
    assert server.train("popular")["activated"]
    assert "gave way" in server.get("/admin/jobs/2")["error"]


def test_the_command_trains_in_the_foreground_unless_a_server_holds_the_database(loaded):
    refusal = loaded.run("train", "--model", "ease", status=1).stderr
    assert "curl" in refusal and f"{loaded.url}/admin/retrain" in refusal
    loaded.stop()
    assert "seed" in loaded.run("train", "--set", "sede=1", status=1).stderr
    result = json.loads(loaded.run("train", "--model", "ease", "--set", "seed=3", "--json").stdout)
    assert result["version"] == 1 and result["activated"]
    assert "version 2" in loaded.run("train", "--model", "popular").stdout
    assert loaded.start().post("/recommend", {"user": "u1"})["model"]["name"] == "popular"


def test_help_and_the_api_list_the_same_options(server):
    text = server.run("train", "--help").stdout
    models = server.get("/admin/models")["models"]
    assert len(models) == 9
    for model in models:
        section = text.split(f"\n  {model['name']}")[1].split("\n\n")[0]
        assert all(f" {option['name']}=" in section for option in model["options"])


def test_a_scheduled_job_that_failed_on_the_first_events_is_tried_again_on_more(serve, data):
    server = serve("--retrain-quiet", "0")
    server.post("/events", {"user": "ann", "item": "i1", "type": "impression"})
    wait_until(lambda: [job["state"] for job in jobs(server)] == ["failed"], "the failure")
    server.upload("events", data.events)
    wait_until(lambda: server.get("/admin/models")["active"], "a scheduled model")


def test_a_model_that_was_stored_but_never_activated_does_not_satisfy_the_schedule(loaded):
    loaded.train("popular")
    loaded.stop()
    with contextlib.closing(sqlite3.connect(loaded.db, isolation_level=None)) as db:
        db.execute("DELETE FROM settings")  # as if the process had died between the two
    loaded.restart("--retrain-quiet", "0")
    wait_until(lambda: loaded.get("/admin/models")["active"], "a scheduled model")


@pytest.mark.plain
def test_many_validations_do_not_fragment_the_heap(serve):
    server = serve("--threads", "2", "--job-threads", "2")
    server.load(simulate(users=1900, items=7000, events_per_user=6))
    server.train("lightkgcn", epochs=25, patience=25)
    assert server.peak_megabytes() < 75
