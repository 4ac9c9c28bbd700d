"""Every model through the real server: scores against NumPy, and answers after a restart."""

import random

import pytest

import references
from simulated import START, Data
from stored import Stored

MODELS = ["auto", "ease", "popular", "lightkgcn", "kgcn", "gacn", "mtfe", "lgfrec", "kprn"]
ITEMS = [f"i{item}" for item in range(24)]

# Learning runs hot, so that every parameter has left its starting value.
HOT = {"dimensions": 10, "epochs": 4, "learning_rate": 0.1, "regularisation": 0.001}
REFERENCE_CASES = [
    ("lightkgcn", {}),
    ("lightkgcn", {"hops": 3, "neighbours": 2, "scale": "sample"}),
    ("kgcn", {"hops": 2, "neighbours": 3, "layer_pace": 1}),
    ("kgcn", {"hops": 2, "neighbours": 3, "layer_pace": 1, "aggregator": "concat"}),
    ("kgcn", {"hops": 2, "neighbours": 3, "layer_pace": 1, "aggregator": "neighbours"}),
    ("gacn", {"hops": 2, "neighbours": 3, "layer_pace": 1}),
    ("gacn", {"reencode": False}),
    ("lgfrec", {"layers": 2, "weight_pace": 1, "node_dropout": 0.1, "message_dropout": 0.1}),
    ("mtfe", {"hops": 3, "recent": 3}),
    ("mtfe", {"attention": "latest", "window": 4, "item_bias": False, "day_scale": False}),
    ("kprn", {"paths": 256}),
    ("kprn", {"paths": 512, "path_nodes": 6, "gamma": 0.5, "damping": 0.3}),
    ("kprn", {"paths": 256, "path_nodes": 5, "link_vectors": False, "sharpen": False}),
]


def sparse_data():
    """So sparse that some pairs have no path, and none has more than kprn may sample."""
    rng = random.Random(1)
    events = []
    for user in range(10):
        time = START
        for item in rng.sample(ITEMS, 6 if user < 2 else 3):
            time += rng.choice([3600, 86400, 5 * 86400])
            events.append({"user": f"u{user}", "item": item, "time": time})
    facts = [(item, "director", f"d{rng.randrange(6)}") for item in ITEMS[:20]]
    facts += [(item, "genre", f"g{rng.randrange(4)}") for item in ITEMS[:12]]
    facts += [("i1", "sequel", "i2"), ("i7", "sequel", "i3"), ("d0", "taught", "d1")]
    return Data(1, events, [{"item": item} for item in ITEMS],
                [dict(zip(("head", "relation", "tail"), fact)) for fact in facts])


@pytest.fixture(scope="module")
def sparse(serve_for_module):
    server, data = serve_for_module(), sparse_data()
    server.load(data)
    return server, data


def scores(server, **query):
    reply = server.post("/recommend", {"k": len(ITEMS), "include_seen": True, **query})
    return {entry["item"]: entry["score"] for entry in reply["items"]}


@pytest.mark.parametrize("name, options", REFERENCE_CASES)
def test_scores_match_the_equations(sparse, name, options):
    server, data = sparse
    job = server.train(name, **HOT, **options)
    model = Stored(server.db, job["version"])
    # lgfrec reads no graph, so the server scores items without events by another rule.
    items = sorted({event["item"] for event in data.events}) if name == "lgfrec" else ITEMS
    for user in ("u0", "u1", "u5"):
        history = [(model.nodes[event["item"]], event["time"])
                   for event in data.events if event["user"] == user]
        score = getattr(references, name)(model, model.users[user], history)
        expected = {item: score(model.nodes[item]) for item in items}
        assert max(expected.values()) - min(expected.values()) > 0.05
        served = scores(server, user=user, candidates=items, version=job["version"])
        assert served == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_no_model_is_left_out(sparse):
    detail = sparse[0].refused(400, "POST", "/admin/retrain", {"model": "other"})
    assert sorted(detail.split("the models are ")[1].split(", ")) == sorted(MODELS)


def answers(server):
    questions = [("/recommend", {"user": "u0", "explain": True}),
                 ("/recommend", {"history": ["i1", "i5", "i9"]}),
                 ("/predict", {"user": "u3", "items": ITEMS}),
                 ("/similar", {"item": "i2"})]
    return [server.post(path, body)["items"] for path, body in questions]


@pytest.mark.parametrize("name", MODELS)
def test_a_restart_gives_the_same_answers(loaded, name):
    loaded.train(name, **({} if name in ("auto", "ease", "popular") else {"epochs": 2}))
    before = answers(loaded)
    assert all(before)
    loaded.restart()
    assert loaded.post("/recommend", {"user": "u0"})["model"]["name"] == name
    assert answers(loaded) == before
