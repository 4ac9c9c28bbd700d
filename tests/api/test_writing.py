"""Events, items, triples and users, written and read back over HTTP."""

import itertools
import time
from contextlib import ExitStack

import pytest

from harness import API_KEY, segment
from wire import Wire

AWKWARD_IDS = ["a/b", "100%", "%2F", "a+b", " a b ", 'say "hi"', "a,b", "🎬", "007", "7", "a\\b",
               "?x=1#y", "line\nbreak", "<b>", "é" * 512]
numbers = itertools.count()


@pytest.fixture(scope="module")
def shared(serve_for_module):
    return serve_for_module()


@pytest.fixture
def name():
    """An id that no other test uses."""
    return f"n{next(numbers)}"


def items_of(server, user):
    return [event["item"] for event in server.get(f"/users/{segment(user)}")["events"]]


def test_an_empty_database_answers(server):
    stats = server.get("/admin/stats")
    assert [stats[key] for key in ("users", "items", "events", "triples")] == [0, 0, 0, 0]
    assert stats["graph_coverage"] == 0
    assert server.get("/users") == {"users": []}
    assert server.post("/events", []) == {"added": 0, "repeated": 0, "skipped": 0}
    assert "no user 'u'" in server.refused(404, "GET", "/users/u")
    for method in ("GET", "DELETE"):
        assert "no item" in server.refused(404, method, "/items/i")


def test_an_event_comes_back_as_given(shared, name):
    event = {"item": "i", "time": "2024-03-01T14:30:00Z", "type": "purchase", "value": 19.99,
             "id": "order-1", "request_id": "r"}
    assert shared.post("/events", {"user": name, **event}, key=API_KEY)["added"] == 1
    assert shared.get(f"/users/{name}") == {
        "user": name, "total": 1, "events": [{**event, "meaning": "interest"}]}


def test_events_are_ordered_by_time_and_default_to_now(shared, name):
    shared.post("/events", [{"user": name, "item": "now"},
                            {"user": name, "item": "first", "time": 1600000000},
                            {"user": name, "item": "third", "time": "2022-01-01T01:00:00+02:00"}])
    shared.post("/events", {"user": name, "item": "second", "time": 1600000000.5})
    assert items_of(shared, name) == ["now", "third", "second", "first"]
    page = shared.get(f"/users/{name}", limit=2, offset=1)
    assert (page["total"], [event["item"] for event in page["events"]]) == (4, ["third", "second"])


def test_a_retried_batch_is_stored_once(shared, name):
    batch = [{"user": name, "item": "i", "id": number} for number in range(3)]
    assert shared.post("/events", batch) == {"added": 3, "repeated": 0, "skipped": 0}
    assert shared.post("/events", batch) == {"added": 0, "repeated": 3, "skipped": 0}


@pytest.mark.parametrize("fault, words", [
    ({"item": None}, "'item' is required"),
    ({"item": ""}, "empty"),
    ({"item": "x" * 1025}, "item"),
    ({"item": 1.5}, "'item' must be text or an integer, not 1.5"),
    ({"itme": "i"}, "unknown field 'itme'; the valid ones are: user, item, time"),
    ({"value": "5"}, "'value' must be a number"),
    ({"time": "yesterday"}, "'time' must be RFC 3339"),
    ({"time": 1700000000000}, "seconds"),
    ({"time": int(time.time()) + 10 * 86400}, "future"),
])
def test_one_bad_event_refuses_the_batch(shared, name, fault, words):
    good = {"user": name, "item": "i"}
    detail = shared.refused(400, "POST", "/events", [good, {**good, **fault}])
    assert detail.startswith("entry [1]: ") and words in detail
    shared.refused(404, "GET", f"/users/{name}")


def test_awkward_ids_survive_bodies_and_paths(shared):
    for number, text in enumerate(AWKWARD_IDS):
        shared.put(f"/items/{segment(text)}", {"attributes": {text: number}})
        shared.post("/events", {"user": text, "item": text})
    for number, text in enumerate(AWKWARD_IDS):
        item = shared.get(f"/items/{segment(text)}")
        assert (item["item"], item["attributes"]) == (text, {text: number})
        assert items_of(shared, text) == [text]
    assert shared.get("/items/a+b")["item"] == "a+b"
    shared.post("/events", {"user": 7, "item": 8})
    assert items_of(shared, "7") == ["8", "7"]
    for bad in ("a%00b", "%ff", "%zz"):
        assert "UTF-8" in shared.refused(400, "GET", f"/items/{bad}")


def test_put_replaces_an_item_and_patch_changes_it(shared, name):
    path = f"/items/{name}"
    attributes = {"title": "Alien", "price": 9.99, "stock": 3, "new": True, "tags": ["a", "b"],
                  "released": "1979-05-25T00:00:00Z", "code": "1979"}
    item = {"item": name, "attributes": attributes, "hidden": True, "aliases": [name + "-dvd"]}
    assert shared.put(path, item) == {"added": 1, "changed": 0, "repeated": 0}
    assert shared.get(path) == shared.get(path + "-dvd") == item
    assert shared.put(path, shared.get(path))["repeated"] == 1

    assert shared.patch(path, {"attributes": {"price": 5, "tags": None}})["changed"] == 1
    attributes["price"] = 5
    del attributes["tags"]
    assert shared.get(path) == item

    shared.put(path, {"attributes": {"title": "Aliens"}})
    assert shared.get(path) == {"item": name, "attributes": {"title": "Aliens"}, "hidden": False,
                                "aliases": []}


def test_a_batch_of_items_is_all_or_nothing(shared, name):
    assert shared.post("/items", [{"item": name}, {"item": name + "b"}])["added"] == 2
    patches = [{"item": name, "hidden": True}, {"item": "absent", "hidden": True}]
    assert "absent" in shared.refused(404, "PATCH", "/items", patches)
    assert shared.get(f"/items/{name}")["hidden"] is False


@pytest.mark.parametrize("body, words", [
    ({"title": "Alien"}, "the valid ones are: item, attributes"),
    ({"item": "other"}, "differs from the id in the path"),
    ({"attributes": {"size": {"width": 1}}}, "attributes: 'size' must be"),
    ({"attributes": {"tags": ["a", ["b"]]}}, "tags[1]"),
    ({"attributes": {"ean": 2 ** 53 + 1}}, "send it as text"),
    ({"hidden": "yes"}, "true or false"),
    ([{}], "an array goes to /items"),
])
def test_a_bad_item_names_its_fault(shared, body, words):
    assert words in shared.refused(400, "PUT", "/items/bad", body)
    shared.refused(404, "GET", "/items/bad")


def test_an_event_never_undoes_a_deletion(shared, name):
    shared.put(f"/items/{name}", {})
    assert shared.delete(f"/items/{name}") == {"removed": 1}
    shared.post("/events", {"user": name, "item": name})
    shared.refused(404, "GET", f"/items/{name}")
    shared.put(f"/items/{name}", {})
    assert shared.get(f"/items/{name}")["item"] == name


def test_triples_and_attributes_make_the_graph(server):
    def graph():
        stats = server.get("/admin/stats")
        return stats["triples"], stats["graph_coverage"]

    server.post("/items", [{"item": "a", "attributes": {"genre": ["jazz", "jazz"]}},
                           {"item": "b"}, {"item": "c"}, {"item": "d"}])
    assert graph() == (1, 0.25)
    triples = [{"head": "b", "relation": "by", "tail": "x"}] * 2
    assert server.post("/triples", triples) == {"added": 1, "repeated": 1}
    assert graph() == (2, 0.5)
    assert "'tail' is required" in server.refused(400, "POST", "/triples",
                                                  [{"head": "b", "relation": "by"}])
    assert server.delete("/triples", triples) == {"removed": 1}
    server.patch("/items/a", {"attributes": {"genre": None}})
    assert graph() == (0, 0)


def test_a_visitor_is_merged_and_erasure_follows(shared, name):
    visitor = name + "-visitor"
    old = {"user": visitor, "item": "a", "time": 1600000000}
    shared.post("/events", [old, {"user": name, "item": "b"}])
    assert shared.post(f"/users/{visitor}/merge", {"into": name}) == {"user": name, "moved": 1}
    shared.post("/events", {"user": visitor, "item": "c"})
    assert items_of(shared, name) == ["c", "b", "a"]

    assert shared.delete(f"/users/{name}") == {"erased": True, "removed": 3}
    assert shared.post("/events", old) == {"added": 0, "repeated": 0, "skipped": 1}
    for user in (name, visitor):
        shared.refused(404, "GET", f"/users/{user}")
    assert shared.delete(f"/users/{name}") == {"erased": False, "removed": 0}
    assert name not in shared.log


def test_users_are_found_by_the_start_of_their_id(shared):
    shared.post("/events", [{"user": user, "item": "i"} for user in ("anna", "ann", "bob", "anne")])
    assert shared.get("/users", q="ann", limit=2)["users"] == [
        {"user": "ann", "events": 1}, {"user": "anna", "events": 1}]


def test_a_flood_is_undone(shared, name):
    shared.post("/events", [{"user": name, "item": f"{name}-{day}", "type": kind,
                             "time": f"2020-01-0{day}"} for day in (1, 2, 3)
                            for kind in ("spam", "view")])
    shared.refused(400, "DELETE", "/admin/events", dry_run=True)
    assert "dry_run" in shared.refused(400, "DELETE", "/admin/events", type="spam", dryrun=True)
    shared.refused(400, "DELETE", "/admin/events", {"dry_run": True}, type="spam")
    shared.refused(400, "DELETE", "/admin/events", type="spam", item="")
    shared.refused(400, "DELETE", "/admin/events", {"type": "spam", "item": None})
    flood = {"type": "spam", "after": "2020-01-02"}
    assert shared.delete("/admin/events", dry_run=True, **flood) == {"removed": 2, "dry_run": True}
    assert len(items_of(shared, name)) == 6
    assert shared.delete("/admin/events", **flood) == {"removed": 2, "dry_run": False}
    assert shared.delete("/admin/events", item=f"{name}-1")["removed"] == 2
    assert items_of(shared, name) == [f"{name}-3", f"{name}-2"]


@pytest.mark.threads
def test_writes_from_many_connections_survive_a_kill(server):
    with ExitStack() as stack:
        wires = [stack.enter_context(Wire(server)) for _ in range(64)]
        for turn in range(5):
            for number, wire in enumerate(wires):
                wire.request("POST", "/events", {"user": number, "item": turn})
            assert [wire.reply()[1]["added"] for wire in wires] == [1] * 64
    server.kill()
    assert server.start().get("/admin/stats")["events"] == 5 * 64
