"""kgrec evaluate, and the same job over HTTP."""

import json
import math
from statistics import fmean

import pytest

from harness import to_csv
from simulated import simulate


@pytest.fixture(scope="module")
def data():
    return simulate(users=120, items=160, events_per_user=10)


@pytest.fixture(scope="module")
def shop(serve_for_module, data):
    server = serve_for_module()
    server.load(data)
    return server


def evaluate(server, **wish):
    job = server.wait_for_job(server.post("/admin/evaluate", wish))
    assert job["state"] == "done", job
    return job["result"]


def by_name(result):
    return {model["name"]: model for model in result["models"]}


def test_the_default_is_compared_with_the_baselines_and_nothing_is_stored(shop):
    result = evaluate(shop)
    models = by_name(result)
    assert list(models) == ["auto", "ease", "popular"]
    assert (result["protocol"], result["k"], result["users"]) == ("time", 20, 120)
    for figure in ("recall", "precision", "hit_rate", "ndcg", "auc"):
        assert models["auto"][figure]["low"] > models["popular"][figure]["high"]
    for figure in ("ndcg", "auc", "f1", "calibration_error"):
        estimate = models["auto"][figure]
        assert estimate["low"] < estimate["mean"] < estimate["high"]
    assert models["auto"]["coverage"] > 2 * models["popular"]["coverage"]
    assert models["popular"]["behind_best"]["low"] > 0 and models["popular"]["graph_gain"] is None
    assert result["best"] != "popular" and result["verdict"].startswith(f"Use {result['best']}:")
    assert shop.get("/admin/models")["versions"] == []


@pytest.mark.parametrize("protocol, taught, tested", [
    ("random", 0.8, 0.2), ("last", 0.9, 0.1), ("clicks", 0.6, 0.2), ("new-items", 0.8, 0.2),
    ("new-users", 0.8, 0.1)])
def test_protocols_divide_the_likes(shop, data, protocol, taught, tested):
    result = evaluate(shop, models=["ease"], protocol=protocol, k=5, shuffled_graph=False)
    assert result["train_likes"] / len(data.events) == pytest.approx(taught, abs=0.07)
    assert result["test_likes"] / len(data.events) == pytest.approx(tested, abs=0.05)
    assert result["best"] == "ease"
    if protocol == "new-users":
        assert by_name(result)["ease"]["short_histories"]["users"] == result["users"]


def test_the_graph_is_what_places_new_items(shop):
    result = evaluate(shop, protocol="new-items", k=5)
    auto = by_name(result)["auto"]
    assert auto["graph_gain"]["low"] > 0.1 and auto["auc"] is None
    assert auto["new_items"] == {"users": result["users"], "recall": auto["recall"],
                                 "ndcg": auto["ndcg"]}


def test_figures_on_a_test_file_are_those_of_the_served_model(server, data, tmp_path):
    held = data.events[::4]
    server.upload("events", [event for place, event in enumerate(data.events) if place % 4])
    test = [{"user": event["user"], "item": event["item"]} for event in held]
    test.append({"user": "nobody", "item": "i1"})
    result = evaluate(server, models=["ease"], test=test + test[:9], k=10)
    assert result["protocol"] == "given" and result["test_unknown"] >= 1
    assert result["test_likes"] == len(test) - result["test_unknown"]

    server.train("ease")
    known = {event["item"] for place, event in enumerate(data.events) if place % 4}
    gains, recalls, ndcgs = [1 / math.log2(rank + 2) for rank in range(10)], [], []
    for user in data.users:
        wanted = {event["item"] for event in held if event["user"] == user} & known
        hits = [gain for gain, item in zip(gains, server.recommend(user)) if item in wanted]
        if wanted:
            recalls.append(len(hits) / len(wanted))
            ndcgs.append(sum(hits) / sum(gains[:len(wanted)]))
    ease = by_name(result)["ease"]
    assert ease["recall"]["mean"] == pytest.approx(fmean(recalls), abs=1e-4)
    assert ease["ndcg"]["mean"] == pytest.approx(fmean(ndcgs), abs=1e-4)

    # The command runs beside the server, and a dislike in its file is no right answer.
    rows = [{**event, "type": "click"} for event in test]
    path = tmp_path / "test.csv"
    path.write_bytes(to_csv(rows + [{"user": "u0", "item": "i1", "type": "dislike"}]))
    printed = server.run("evaluate", "--model", "ease", "--k", 10, "--test", path, "--json")
    assert by_name(json.loads(printed.stdout))["ease"]["ndcg"] == ease["ndcg"]


def test_the_command_prints_a_table_and_a_verdict(shop):
    lines = shop.run("evaluate", "--model", "ease", "--set", "ease.links=50", "--protocol",
                     "new-users").stdout.splitlines()
    assert lines[2].split() == ["ease", "popular"]
    for label in ("Recall", "Precision", "Hit rate", "NDCG", "AUC", "F1", "Calibration error"):
        assert next(line for line in lines if line.startswith(label)).count("+-") == 2
    assert any(line.startswith("Histories of up to 5 likes") for line in lines)
    assert lines[-1].startswith("Use ease: ")


@pytest.mark.parametrize("wish, cause", [
    ({"models": ["best"]}, "lightkgcn"),
    ({"protocol": "given"}, "new-items"),
    ({"k": 0}, "k"),
    ({"options": {"mtfe": {"seed": 2}}}, "not among the models"),
    ({"options": {"ease": {"linx": 2}}}, "links"),
    ({"test": []}, "one or more"),
    ({"test": [{"user": "u1"}]}, "test[0]"),
    ({"test": [{"user": "u1", "item": "i1"}], "protocol": "last"}, "not both"),
    ({"_test": [1, 2]}, "_test"),
])
def test_a_wrong_request_is_refused_with_its_cause(shop, wish, cause):
    assert cause in shop.refused(400, "POST", "/admin/evaluate", wish)


def test_data_that_cannot_be_divided_fails_with_its_cause(server):
    def failure(*flags):
        return server.run("evaluate", *flags, status=1).stderr

    assert "nobody to measure on" in failure()
    server.upload("events", "user,item\na,x\na,y\nb,x\n")
    assert "nobody to measure on" in failure()
    assert "needs events with times" in failure("--protocol", "last")
    assert "needs a graph" in failure("--protocol", "new-items")
    assert "MODEL.OPTION=VALUE" in failure("--set", "links=3")
