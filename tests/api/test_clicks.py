"""Click probabilities on simulated traffic whose true click rates are known."""

import random
from statistics import fmean

import pytest

from simulated import START

USERS, ITEMS, GROUPS, SHOWINGS = 600, 200, 4, 100


def true_rate(user, item):
    """2% overall: 5% in the user's own group and 1% outside it, and one item in ten is a dud."""
    if item // GROUPS % 10 == 0:
        return 0
    return (0.05 if user % GROUPS == item % GROUPS else 0.01) / 0.9


def traffic():
    """Users find a few items of their group by themselves, duds too, and are shown random ones."""
    rng = random.Random(1)
    for user in range(USERS):
        found = rng.sample(range(user % GROUPS, ITEMS, GROUPS), 8)
        shown = rng.sample(sorted(set(range(ITEMS)) - set(found)), SHOWINGS)
        visits = [(item, False) for item in found] + [(item, True) for item in shown]
        rng.shuffle(visits)
        for step, (item, is_shown) in enumerate(visits):
            event = {"user": f"u{user}", "item": f"i{item}", "time": START + 600 * step}
            if is_shown:
                yield {**event, "type": "impression"}
            if not is_shown or rng.random() < true_rate(user, item):
                yield {**event, "type": "click", "time": event["time"] + 5}


@pytest.fixture(scope="module")
def shop(serve_for_module):
    """A trained server, and by user the items that they were neither shown nor clicked."""
    server, events = serve_for_module(), list(traffic())
    server.upload("events", events)
    assert "showings" in server.train("auto")["notes"]
    unmet = {user: set(range(ITEMS)) for user in range(USERS)}
    for event in events:
        unmet[int(event["user"][1:])].discard(int(event["item"][1:]))
    return server, unmet


def predict(server, user, items):
    reply = server.post("/predict", {"user": f"u{user}", "items": [f"i{item}" for item in items]})
    assert reply["calibration"] == "impressions"
    return [entry["probability"] for entry in reply["items"]]


def test_probabilities_are_the_true_click_rates(shop):
    server, unmet = shop
    by_rate = {}
    for user in range(0, USERS, 15):
        items = sorted(unmet[user])
        for item, probability in zip(items, predict(server, user, items)):
            by_rate.setdefault(true_rate(user, item), []).append(probability)
    dud, outside, inside = (fmean(by_rate[rate]) for rate in sorted(by_rate))
    assert fmean(sum(by_rate.values(), [])) == pytest.approx(0.02, abs=0.003)
    assert inside == pytest.approx(0.05 / 0.9, rel=0.25)
    assert outside == pytest.approx(0.01 / 0.9, rel=0.25)
    assert dud < 0.7 * 0.02


def test_items_that_are_shown_and_ignored_sink(shop):
    server, unmet = shop
    places = []
    for user in range(40):
        own = [f"i{item}" for item in unmet[user] if item % GROUPS == user % GROUPS]
        ranked = server.recommend(f"u{user}", candidates=own, k=len(own))
        places += [place / (len(own) - 1) for place, item in enumerate(ranked)
                   if true_rate(user, int(item[1:])) == 0]
    assert fmean(places) > 0.7


def test_an_evaluation_measures_clicks_on_the_impressions(shop):
    server, _ = shop
    job = server.wait_for_job(server.post("/admin/evaluate", {"models": ["ease"]}))
    ease = job["result"]["models"][0]
    assert ease["calibration_error"]["mean"] < 0.01
    assert ease["auc"]["low"] > 0.55
