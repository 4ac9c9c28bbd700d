"""Recommendations, similar items and probabilities, with no model and with several."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ids, mint_token

MODELS = ("auto", "ease", "lgfrec", "lightkgcn")
EVERY_ITEM = [f"i{number}" for number in range(80)]


@pytest.fixture(scope="module")
def shop(serve_for_module, data):
    """Holds one version of each model. Tests only read it."""
    server = serve_for_module("--keep-versions", "9")
    server.load(data)
    server.versions = {model: server.train(model, seed=1)["version"] for model in MODELS}
    return server


@pytest.fixture(params=MODELS)
def ask(request, shop):
    def post(path="/recommend", **query):
        reply = shop.post(path, {**query, "version": shop.versions[request.param]})
        assert reply["model"]["name"] == request.param
        scores = [entry.get("score", 0) for entry in reply["items"]]
        assert scores == sorted(scores, reverse=True)
        return reply

    return post


@pytest.fixture(params=MODELS)
def trained(request, loaded):
    """A server of the test's own, which it may change."""
    loaded.train(request.param, seed=1)
    return loaded


def pages(post, **query):
    reply = post(**query)
    yield ids(reply)
    while "next" in reply:
        reply = post(**query, cursor=reply["next"])
        yield ids(reply)


def named_in(reply):
    return {name for entry in reply["items"] for why in entry.get("why", ())
            for step in why["path"] for name in (step["from"], step["to"])} | set(ids(reply))


def test_an_empty_database_answers(server):
    reply = server.post("/recommend", {"user": "u", "explain": True, "filter": {"a": 1},
                                       "cap": {"a": 1}, "fields": ["a"], "history": ["x"]})
    assert (reply["items"], reply["source"], reply["model"]) == ([], "popular", None)
    assert server.post("/predict", {"items": ["x"]})["items"] == [
        {"item": "x", "probability": None}]
    assert '"x"' in server.refused(404, "POST", "/similar", {"item": "x"})
    assert server.get("/items", q="x")["items"] == []


def test_with_no_model_the_order_is_live_popularity(loaded, data):
    counts = Counter(event["item"] for event in data.events)
    reply = loaded.post("/recommend", {"user": "u0", "k": 1000})
    assert {entry["item"]: entry["score"] for entry in reply["items"]} == {
        item: counts[item] for item in EVERY_ITEM if item not in data.seen("u0")}
    assert loaded.recommend("u0") == ids(reply)[:10]

    last = ids(reply)[-1]
    loaded.post("/events", [{"user": f"fan{n}", "item": last} for n in range(40)])
    assert loaded.recommend("u0", k=1) == [last]
    best, other = loaded.post("/predict", {"items": [last, ids(reply)[-2]]})["items"]
    assert 1 > best["probability"] > other["probability"] > 0


def test_sources(ask, data):
    known, visitor = ask(user="u1", k=5), ask(history=data.seen("u2"), k=5)
    assert (known["source"], visitor["source"]) == ("model", "history")
    assert data.share_in_group("u1", ids(known)) >= 0.8
    assert data.share_in_group("u2", ids(visitor)) >= 0.8
    assert not set(ids(visitor)) & set(data.seen("u2"))
    for nobody in ({}, {"user": "nobody"}, {"history": ["no such item"]}):
        reply = ask(**nobody)
        assert (reply["source"], len(reply["items"])) == ("popular", 10)


def test_every_way_to_a_list_gives_the_same_order(ask, data):
    whole = ask(user="u3", k=1000)
    assert sorted(ids(whole)) == sorted(set(EVERY_ITEM) - set(data.seen("u3")))
    assert "next" not in whole
    assert ids(ask(user="u3")) == ids(whole)[:10]
    assert sum(pages(ask, user="u3", k=7), []) == ids(whole)
    assert ids(ask(user="u3", exclude=ids(whole)[:5] + ["nothing"])) == ids(whole)[5:15]
    some = ids(whole)[::9]
    assert ids(ask(user="u3", candidates=some[::-1] * 2 + ["nothing"] + data.seen("u3"))) == some
    assert ids(ask(user="u3", candidates=[])) == []
    assert len(ask(user="u3", k=1000, include_seen=True)["items"]) == 80


def test_one_who_has_seen_everything_gets_nothing(ask):
    assert ask(user="u0", history=EVERY_ITEM)["items"] == []
    assert ids(ask(history=EVERY_ITEM[1:])) == ["i0"]
    assert ids(ask("/similar", item="i1", history=EVERY_ITEM[1:])) == ["i0"]


def test_a_filtered_page_is_full_and_in_order(ask, data):
    facts = {item["item"]: item for item in data.items}
    wanted = [item for item in ids(ask(user="u4", k=1000))
              if facts[item]["colour"] != "red" and facts[item]["price"] >= 10]
    reply = ask(user="u4", filter={"colour": {"not": "red"}, "price": {"gte": 10}},
                fields=["price", "title", "absent", "price"])
    assert ids(reply) == wanted[:10]
    assert reply["items"][0]["fields"] == {
        name: facts[wanted[0]][name] for name in ("price", "title")}


@pytest.mark.parametrize("field, most, k", [("genre", 2, 8), ("genre", 1, 10), ("series", 1, 4)])
def test_a_cap_takes_the_best_that_fit(ask, field, most, k):
    def value(item):
        return int(item[1:]) % {"genre": 4, "series": 12}[field]

    used, wanted = Counter(), []
    for item in ids(ask(user="u5", k=1000)):
        used[value(item)] += 1
        wanted += [item] * (used[value(item)] <= most)
    for pool in ({}, {"candidates": EVERY_ITEM}):
        reply = ask(user="u5", k=k, cap={field: most}, **pool)
        assert ids(reply) == wanted[:k] and "next" in reply


def test_predict_keeps_the_order_asked(ask):
    ranked = ids(ask(user="u6", k=1000))
    asked = [ranked[-1], "genre0", ranked[0], "nothing", ranked[0]]
    reply = ask("/predict", user="u6", items=asked)
    worst, entity, best, unknown, again = (entry["probability"] for entry in reply["items"])
    assert ids(reply) == asked and reply["calibration"] == "sampled"
    assert entity is unknown is None and 0 <= worst < best == again <= 1


def test_similar_items(ask, data):
    reply = ask("/similar", item="i9", k=5, explain=True)
    assert data.share_in_group("i9", ids(reply)) == 1 and "i9" not in ids(reply)
    for entry in reply["items"]:
        assert entry["why"][0]["path"][0]["from"] == "i9"
        assert entry["why"][0]["text"].startswith("Similar to Title 9, ")
    listed = sum(pages(lambda **query: ask("/similar", **query), items=["i9", "i2", "x"], k=9), [])
    assert sorted(listed) == sorted(set(EVERY_ITEM) - {"i9", "i2"})


def test_reasons_are_true_paths_from_the_history(ask, data):
    triples = {tuple(triple.values()) for triple in data.triples} | {
        (item["item"], name, item[name])
        for item in data.items for name in ("genre", "director", "colour")}
    fans = {item: {e["user"] for e in data.events if e["item"] == item} for item in EVERY_ITEM}
    for user in ("u7", "u8", "u9"):
        for entry in ask(user=user, k=5, explain=True)["items"]:
            weights = [why["weight"] for why in entry["why"]]
            assert 1 <= len(weights) <= 3 and sum(weights) == pytest.approx(1)
            assert weights == sorted(weights, reverse=True)
            for why in entry["why"]:
                at = why["path"][0]["from"]
                assert at in data.seen(user)
                assert why["text"].startswith(f"Because you liked Title {at[1:]}, ")
                for step in why["path"]:
                    fact = (at, step["relation"], step["to"])
                    assert step["from"] == at
                    if step["relation"] == "also_liked":
                        assert len(fans[at] & fans[step["to"]]) >= 3
                    else:
                        assert fact[::-1 if step["backward"] else 1] in triples
                    at = step["to"]
                assert at == entry["item"]


def test_a_first_click_counts_at_once(trained, data):
    trained.post("/events", [{"user": "new", "item": item} for item in ("i2", "i6", "i10")])
    reply = trained.post("/recommend", {"user": "new", "k": 5})
    assert reply["source"] == "history" and data.share_in_group("i2", ids(reply)) >= 0.8

    before = trained.post("/recommend", {"user": "u1", "k": 1000})["items"]
    trained.post("/events", {"user": "u1", "item": before[0]["item"]})
    after = trained.post("/recommend", {"user": "u1", "k": 1000})["items"]
    assert len(after) == len(before) - 1 and after != before[1:]


def test_hidden_and_deleted_items_are_gone_from_every_reply(trained, data):
    queries = [("/recommend", {"user": "u0", "explain": True}),
               ("/recommend", {"user": "u0", "explain": True, "candidates": EVERY_ITEM}),
               ("/recommend", {"k": 70}), ("/similar", {"item": "i0", "explain": True, "k": 40})]
    reply = trained.post(*queries[0])
    starts = {why["path"][0]["from"] for entry in reply["items"] for why in entry["why"]}
    gone = ids(reply)[:2] + sorted(starts - {"i0"})[:2]
    gone = [item for item in gone if item != "i0"]
    for item in gone[::2]:
        trained.patch(f"/items/{item}", {"hidden": True})
    for item in gone[1::2]:
        trained.delete(f"/items/{item}")
    for path, query in queries:
        reply = trained.post(path, query)
        assert len(reply["items"]) == query.get("k", 10) and not named_in(reply) & set(gone)
    reply = trained.post("/predict", {"user": "u0", "items": gone})
    assert [entry["probability"] for entry in reply["items"]] == [None] * len(gone)


def test_a_new_item_reaches_those_who_like_its_neighbours(trained, data):
    trained.put("/items/fresh", {"attributes": {"genre": "genre0", "director": "director0"}})
    trained.put("/items/lonely", {"attributes": {"price": 1}})
    reply = trained.post("/recommend", {"user": "u0", "explain": True})
    assert "fresh" in ids(reply) and "lonely" not in ids(reply)
    assert "fresh" not in trained.recommend("u1", k=5)
    entry = reply["items"][ids(reply).index("fresh")]
    assert entry["why"][0]["text"].endswith("also directed by director0")

    whole = trained.post("/recommend", {"user": "u0", "k": 1000})["items"]
    assert len(whole) == 82 - len(data.seen("u0"))
    assert {e["item"]: e["score"] for e in whole}["fresh"] == pytest.approx(entry["score"])
    fan, other = (trained.post("/predict", {"user": user, "items": ["fresh", "lonely"]})["items"]
                  for user in ("u0", "u1"))
    assert fan[0]["probability"] > max(fan[1]["probability"], other[0]["probability"])

    assert data.share_in_group("i0", trained.recommend(history=["fresh"], k=5)) >= 0.8
    assert data.share_in_group("i0", ids(trained.post("/similar", {"item": "fresh"}))) == 1
    assert "fresh" in ids(trained.post("/similar", {"item": "i0", "k": 20}))


@pytest.mark.parametrize("model", ["ease", "lgfrec"])
def test_an_item_that_nobody_had_liked_at_training_is_placed_too(loaded, model):
    loaded.post("/items", [{"item": "cold", "attributes": {"price": 1}}])
    loaded.train(model, seed=1)
    assert "cold" not in loaded.recommend("u0", k=15)
    loaded.patch("/items/cold", {"attributes": {"genre": "genre0", "director": "director0"}})
    assert "cold" in loaded.recommend("u0", k=15) and "cold" not in loaded.recommend("u1")


def test_pages_never_overlap_while_data_and_model_change(loaded, data):
    seen, cursor = [], {}
    for page, model in enumerate((None, "ease", "popular", None, "lgfrec")):
        if model:
            loaded.train(model)
        reply = loaded.post("/recommend", {"user": "u0", "k": 12, **cursor})
        loaded.post("/events", [{"user": f"fan{n}", "item": f"i{79 - page}"} for n in range(30)])
        seen, cursor = seen + ids(reply), {"cursor": reply["next"]}
    assert len(set(seen)) == 60


@pytest.mark.threads
def test_replies_keep_to_one_version_while_models_swap(loaded):
    versions = [loaded.train(model)["version"] for model in ("ease", "popular")]
    query = {"user": "u0", "explain": True, "filter": {"price": {"gt": 5}}}
    expected = {version: loaded.post("/recommend", {**query, "version": version})["items"]
                for version in versions}
    assert expected[versions[0]] != expected[versions[1]]
    with ThreadPoolExecutor(3) as pool:
        replies = [pool.submit(loaded.post, "/recommend", query) for _ in range(60)]
        for version in versions * 5:
            loaded.post(f"/admin/models/{version}/activate")
        for reply in (future.result() for future in replies):
            assert reply["items"] == expected[reply["model"]["version"]]


def test_awkward_ids_come_back_unchanged(server):
    names = ["a/b", "50%", "a+b c", 'say "hi", \\', "🎬", "007", "7", "tab\t"]
    server.post("/events", [{"user": "é", "item": name} for name in names])
    assert server.recommend() == names
    assert server.recommend(candidates=[7, "007"], exclude=["007"]) == ["7"]
    assert server.recommend("é") == []


@pytest.mark.plain
def test_a_large_catalogue_with_a_hub_and_many_new_items(server):
    def items(numbers):
        return "item,shelf,size\n" + "".join(f"i{n},all,{n}\n" for n in numbers)

    server.upload("items", items(range(90_000)))
    server.upload("events", "user,item\n" + "".join(
        f"u{user},i{(user + step) % 50}\n" for user in range(50) for step in range(5)))
    server.upload("triples", "head,relation,tail\ni1,like,i1\ni1,like,i2\ni1,like,i2\n")
    server.train("popular")
    server.upload("items", items(range(90_000, 100_000)))

    for person in ({"user": "u0"}, {}):
        five = server.recommend(**person, filter={"size": {"gt": 89_997, "lte": 90_002}})
        assert sorted(five) == [f"i{n}" for n in range(89_998, 90_003)]
        new = server.recommend(**person, k=50, filter={"size": {"gte": 90_000}}, explain=True)
        assert len(set(new)) == 50 and min(new) >= "i90000"
        assert all(int(item[1:]) < 50 for item in server.recommend(**person))
    assert len(server.post("/similar", {"item": "i99999", "explain": True})["items"]) == 10
    listed = sum(pages(lambda **query: server.post("/recommend", query), user="u0", k=500), [])
    assert len(set(listed)) == len(listed) == 1500


@pytest.mark.parametrize("status, path, body, cause", [
    (400, "/recommend", {"usr": "u1"}, "include_seen"),
    (400, "/recommend", {"k": 1001}, "1000"),
    (400, "/recommend", {"cursor": "AAAAAAAAAAA="}, "cursor"),
    (400, "/recommend", {"filter": {"price": {"less": 3}}}, "lte"),
    (400, "/recommend", {"filter": {"price": {"lt": "cheap"}}}, "price"),
    (400, "/recommend", {"filter": {"price": {"lt": []}}}, "one number"),
    (400, "/recommend", {"filter": {"genre": None}}, "genre"),
    (400, "/recommend", {"cap": {"genre": 0}}, "genre"),
    (413, "/recommend", {"filter": {"genre": ["x"] * 1001}}, "1000"),
    (413, "/recommend", {"exclude": ["x"] * 10_001}, "exclude"),
    (404, "/recommend", {"version": 99}, "99"),
    (400, "/similar", {}, "items"),
    (400, "/similar", {"item": "i1", "items": ["i2"]}, "either"),
    (400, "/predict", {"user": "u1"}, "items"),
])
def test_bad_queries_name_their_fault(shop, status, path, body, cause):
    assert cause in shop.refused(status, "POST", path, body).replace(",", "")


def test_a_token_learns_nothing_private(shop):
    token = mint_token("u0")
    reply = shop.post("/recommend", {"explain": True, "fields": ["title"]}, key=token)
    assert ids(reply) == shop.recommend("u0")
    assert {step["relation"] for entry in reply["items"] for why in entry["why"]
            for step in why["path"]} == {"also_liked"}
    for query in ({"fields": ["?"]}, {"filter": {"?": 1}}, {"cap": {"?": 1}}):
        real, unreal = (
            shop.refused(403, "POST", "/recommend", str(query).replace("'", '"').replace("?", name),
                         key=token).replace(name, "?") for name in ("price", "nothing"))
        assert real == unreal
    for path, query in (("/recommend", {"user": "u1"}), ("/recommend", {"version": 1}),
                        ("/predict", {"user": "u1", "items": []}),
                        ("/similar", {"user": "u1", "item": "i1"})):
        shop.refused(403, "POST", path, query, key=token)
    shop.refused(403, "GET", "/items", key=token)
