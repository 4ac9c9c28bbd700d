"""A database of each format that has existed must open, and serve its stored models.

When the format changes, run this file as a program to store a database of the new one.
"""

import gzip
import json
import sqlite3
import tempfile
from pathlib import Path

import pytest

from harness import Server, wait_until
from simulated import simulate

FORMATS = Path(__file__).parent / "formats"
EVENT = {"item": "sku", "time": "2020-02-29T12:00:00Z", "type": "purchase", "value": 19.99,
         "id": "order 1", "request_id": "r1"}
ITEM = {"attributes": {"title": "Café", "tags": ["a", "12"], "price": 2.5, "new": True},
        "hidden": True, "aliases": ["sku"]}
SMALL = {"dimensions": 4, "epochs": 3, "learning_rate": 0.1}
FLAGS = ("--keep-versions", 100)


def fill(server):
    """Simulated data, with something in every table and a version of every model."""
    server.load(simulate(users=24, items=20, groups=2, events_per_user=7))
    server.patch("/items/i0", {"aliases": ["i0-dvd"], "attributes": {
        "tags": ["new", "süß"], "released": "2024-03-01T12:00:00Z", "in_stock": True}})
    server.post("/triples", [{"head": "i1", "relation": "sequel", "tail": "i3"},
                             {"head": "director0", "relation": "taught", "tail": "director1"}])
    server.delete("/triples", {"head": "i2", "relation": "series", "tail": "series2"})
    server.put("/items/special", ITEM)
    server.post("/events", [{"user": "visitor", **EVENT}, {"user": "bot", "item": "spam"}])
    server.post("/users/visitor/merge", {"into": "ann"})
    server.delete("/admin/events", item="spam")
    server.delete("/items/i19")
    for model in server.get("/admin/models")["models"]:
        names = {option["name"] for option in model["options"]}
        server.train(model["name"], **{name: SMALL[name] for name in names & SMALL.keys()})
    server.post("/admin/models/1/activate")
    server.delete("/users/u23")
    server.put("/items/late", {"attributes": {"title": "Added since", "genre": "genre1"}})
    server.post("/events", {"user": "u3", "item": "late"})


def scores(server):
    """What each stored model makes of a few items, by "model item"."""
    def loaded():
        versions = server.get("/admin/models")["versions"]
        return all(version["state"] != "loading" for version in versions) and versions

    query = {"user": "u1", "candidates": ["i1", "i2", "i5", "i8", "i13"], "include_seen": True}
    replies = [server.post("/recommend", {**query, "version": version["version"]})
               for version in wait_until(loaded)]
    return {f"{reply['model']['name']} {entry['item']}": entry["score"]
            for reply in replies for entry in reply["items"]}


@pytest.mark.parametrize("stored", sorted(FORMATS.glob("*.gz")), ids=lambda path: path.name)
def test_a_stored_database_opens_with_all_that_it_held(serve, tmp_path, stored):
    path = tmp_path / "kgrec.db"
    path.write_bytes(gzip.decompress(stored.read_bytes()))
    server = serve(*FLAGS, db=path)
    server.run("check")

    assert server.get("/items/sku") == {"item": "special", **ITEM}
    assert server.get("/users/visitor") == {"user": "ann", "total": 1,
                                            "events": [{**EVENT, "meaning": "interest"}]}
    assert server.get("/users/bot")["total"] == 0
    server.refused(404, "GET", "/items/i19")
    assert server.upload("events", [{"user": "u23", "item": "i1"}])["added"] == 0
    assert server.post("/recommend", {"user": "u1"})["source"] == "model"
    then = json.loads((FORMATS / stored.name.replace("sqlite.gz", "json")).read_text())
    assert scores(server) == pytest.approx(then, rel=1e-3, abs=1e-4)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder, *FLAGS) as fresh:
        fill(fresh)
        fresh.restart()  # or the erasure might not have reached the models in memory yet
        number, = sqlite3.connect(fresh.db).execute("PRAGMA user_version").fetchone()
        (FORMATS / f"{number}.sqlite.gz").write_bytes(gzip.compress(fresh.get("/admin/backup")))
        (FORMATS / f"{number}.json").write_text(json.dumps(scores(fresh), indent=1) + "\n")
