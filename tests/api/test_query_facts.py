"""Filters, sentences and item search, on catalogues small enough to read."""

import random

import pytest

from harness import ids, mint_token

FILMS = {
    "alien": {"title": "Alien", "director": "Ridley Scott", "tags": ["space", "horror"],
              "price": 9.99, "released": "1979-05-25T00:00:00Z", "colour": True, "code": "007"},
    "duel": {"title": "The Duellists", "director": "Ridley Scott", "tags": ["history"],
             "price": 20, "released": "1977-08-31T23:00:00-02:00", "code": "7"},
    "moon": {"title": "Moon", "director": "Duncan Jones", "tags": ["space"], "colour": False,
             "set_in": "orbit", "stocked": 1},
    "amelie": {"title": "Amélie à Paris"},
}


def stock(server):
    server.post("/items", [{"item": item, "attributes": facts} for item, facts in FILMS.items()])
    server.post("/triples", [
        {"head": head, "relation": relation, "tail": tail} for head, relation, tail in (
            ("moon", "year", "2009"), ("Audrey Tautou", "acted_in", "amelie"),
            ("moon", "inspired_by", "alien"))])
    return server


@pytest.fixture(scope="module")
def films(serve_for_module):
    return stock(serve_for_module())


@pytest.mark.parametrize("conditions, expected", [
    ({"director": "Ridley Scott"}, "alien duel"),
    ({"director": "ridley scott"}, ""),
    ({"director": {"not": "Ridley Scott"}}, "moon amelie"),
    ({"tags": ["horror", "history"]}, "alien duel"),
    ({"tags": {"all": ["horror", "space"]}}, "alien"),
    ({"tags": {"in": "space", "not": ["horror"]}}, "moon"),
    ({"tags": {"in": []}}, ""),
    ({"title": "Moon"}, "moon"),
    ({"price": {"lt": 20}}, "alien"),
    ({"price": {"lte": 20, "gt": 9.99}}, "duel"),
    ({"price": [9.99, "20"]}, "alien duel"),
    ({"price": {"gte": 0}, "tags": "space"}, "alien"),
    ({"released": {"gt": "1977-09-01"}}, "alien duel"),
    ({"released": {"lt": "1977-09-01T02:00:00Z"}}, "duel"),
    ({"colour": False}, "moon"),
    ({"colour": 1}, "alien"),
    ({"colour": {"not": 0}}, "alien duel amelie"),
    ({"colour": 2}, ""),
    ({"colour": {"gte": 0}}, ""),
    ({"stocked": True}, "moon"),
    ({"code": 7}, "duel"),
    ({"code": "007"}, "alien"),
    ({"year": {"gte": 2000}}, "moon"),
    ({"acted_in": "Audrey Tautou"}, "amelie"),
    ({"inspired_by": ["alien", "moon"]}, "moon"),
    ({"unheard of": {"gt": 0}}, ""),
    ({"unheard of": {"not": 0}}, "alien duel moon amelie"),
])
def test_filters(films, conditions, expected):
    assert films.recommend(filter=conditions) == expected.split()


def test_a_filter_follows_the_catalogue(server):
    stock(server)
    cheap = {"price": {"lt": 15}}
    assert server.recommend(filter=cheap) == ["alien"]
    server.patch("/items/duel", {"attributes": {"price": 5}})
    server.patch("/items/alien", {"attributes": {"price": None}})
    for other in range(40):
        assert server.recommend(filter={"price": other}) == ["duel"] * (other == 5)
        assert server.recommend(filter=cheap) == ["duel"]


def sentences(server, item, key=..., **query):
    reply = server.post("/recommend", {"candidates": [item], "explain": True, **query}, key=key)
    return {why["text"] for why in reply["items"][0]["why"]}


def test_sentences_use_titles_and_only_facts_that_still_hold(server):
    stock(server).post("/events", {"user": "ann", "item": "alien", "type": "watch"})
    assert sentences(server, "duel", user="ann") == {
        "Because you watched Alien, also directed by Ridley Scott"}
    assert sentences(server, "moon", history=["alien"]) == {
        "Because you liked Alien, also tagged space",
        'Because you liked Alien, which is linked to this by "inspired by"'}
    assert sentences(server, "amelie", user="ann") == set()
    server.patch("/items/duel", {"attributes": {"director": None}})
    assert sentences(server, "duel", user="ann") == set()


def test_a_misspelt_field_is_named_in_a_warning(films):
    assert "warnings" not in films.post("/recommend", {"fields": ["title"], "cap": {"tags": 1}})
    reply = films.post("/recommend", {"filter": {"tag": "space"}, "fields": ["title", "Name"]})
    assert reply["warnings"] == ['no item has the field "tag"', 'no item has the field "Name"']


def test_a_token_sees_only_public_relations_and_titles(serve):
    server = stock(serve("--public-fields", "tags"))
    token = mint_token()
    assert sentences(server, "duel", token, history=["alien"]) == set()
    assert sentences(server, "moon", token, history=["alien"]) == {
        "Because you liked alien, also tagged space"}
    query = {"history": ["alien"], "explain": True, "filter": {"tags": "space"}}
    assert b"Alien" not in server.request("POST", "/recommend", query, key=token).data


def test_also_liked_needs_three_people_and_five_for_a_token(server):
    server.post("/events", [{"user": f"u{n}", "item": item} for n in range(5) for item in "ab"])
    server.train("popular")
    for erased in range(4):
        for key, fewest in ((..., 3), (mint_token(), 5)):
            assert bool(sentences(server, "b", key, history=["a"])) == (5 - erased >= fewest)
        server.delete(f"/users/u{erased}")


@pytest.mark.parametrize("model", ["ease", "lgfrec"])
def test_a_token_cannot_list_the_history_of_an_item_s_only_fan(server, data, model):
    secrets = {"test", "cot", "pram"}
    server.upload("events", data.events)
    server.post("/events", [{"user": "ann", "item": item} for item in secrets])
    server.train(model, seed=1)
    server.post("/events", {"user": "spy", "item": "test"})
    for path, query, token in (("/recommend", {"history": ["test"]}, mint_token()),
                               ("/similar", {"item": "test"}, mint_token()),
                               ("/recommend", {"user": "spy"}, mint_token("spy"))):
        assert secrets & set(ids(server.post(path, {**query, "k": 5}))) or path == "/similar"
        assert not secrets & set(ids(server.post(path, {**query, "k": 5}, key=token)))
    assert server.recommend("ann", key=mint_token("ann")) == server.recommend("ann")


@pytest.mark.parametrize("text, expected", [
    ("duel", "duel"), ("LIST the", "duel"), ("li", "alien duel amelie"), ("AMÉLIE", "amelie"),
    ("", "alien duel moon amelie"), ("Ridley Scott", "")])
def test_item_search(films, text, expected):
    assert ids(films.get("/items", q=text)) == expected.split()


def test_item_search_finds_a_word_anywhere_and_in_any_case(server):
    titles = {"1": "Banana", "2": "ÉLAN vital", "3": "Un élan", "4": "ЁЛКА [x]", "5": "Ban"}
    server.post("/items", [{"item": item, "attributes": {"title": title}}
                           for item, title in titles.items()])
    for text, expected in (("ANA", "1"), ("bana", "1"), ("nanas", ""), ("Élan", "2 3"),
                           ("élan VIT", "2"), ("ёлка", "4"), ("[X]", "4"), ("{x}", "")):
        assert ids(server.get("/items", q=text)) == expected.split(), text


def test_item_search_puts_the_named_item_first_and_then_the_liked(server):
    server.post("/events", [{"user": f"u{n}", "item": item}
                            for item in ("a", "ab", "abc") for n in range(len(item))])
    assert server.get("/items", q="a", limit=2)["items"] == [
        {"item": "a", "title": None, "likes": 1, "hidden": False},
        {"item": "abc", "title": None, "likes": 3, "hidden": False}]


def test_filters_agree_with_a_plain_reading_of_random_catalogues(server):
    """Rare values are found through edges, and common ones, numbers and URLs item by item."""
    rng = random.Random(1)
    words = [f"w{n}" for n in range(12)] + ["12", "i3"]
    names = [f"i{n}" for n in range(300)]
    facts = {item: {"a": [], "b": [], "c": []} for item in names}
    for odd_values in ([], ["https://example.com/w1"], [12]):
        attributes = {item: {"a": rng.sample(words, rng.randrange(3)) if item != "i3" else [],
                             "b": rng.choice(words[:-1] + odd_values)} for item in names}
        server.post("/items", [{"item": item, "attributes": attributes[item]} for item in names])
        triples = [(rng.choice(names[4:]), rng.choice("ac"), rng.choice(words)) for _ in range(60)]
        server.post("/triples", [dict(zip(("head", "relation", "tail"), t)) for t in triples])
        for head, relation, tail in triples:
            facts[head][relation].append(tail)

        def passes(item, field, test, values):
            given = attributes[item].get(field, [])
            held = {str(value) for value in (given if isinstance(given, list) else [given])}
            return bool(held.union(facts[item][field]) & set(map(str, values))) == (test == "in")

        for _ in range(40):
            tests = [(field, rng.choice(["in", "in", "not"]),
                      rng.sample(words + odd_values, rng.randrange(1, 4)))
                     for field in rng.sample("abc", rng.randrange(1, 3))]
            expected = [item for item in names if all(passes(item, *test) for test in tests)]
            conditions = {field: {test: values} for field, test, values in tests}
            for k in (5, 1000):
                assert server.recommend(k=k, filter=conditions) == expected[:k], conditions
