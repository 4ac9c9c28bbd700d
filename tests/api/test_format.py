"""A database of each format that has existed must open, and serve its stored model.

When the format changes, run this file as a program to store a database of the new one.
"""

import gzip
import sqlite3
import tempfile
from pathlib import Path

import pytest

from harness import Server
from simulated import simulate

FORMATS = Path(__file__).parent / "formats"
EVENT = {"item": "sku", "time": "2020-02-29T12:00:00Z", "type": "purchase", "value": 19.99,
         "id": "order 1", "request_id": "r1"}
ITEM = {"attributes": {"title": "Café", "tags": ["a", "12"], "price": 2.5, "new": True},
        "hidden": True, "aliases": ["sku"]}


def fill(server):
    """Simulated data, with something in every table."""
    server.load(simulate())
    server.put("/items/special", ITEM)
    server.post("/events", [{"user": "visitor", **EVENT}, {"user": "bot", "item": "spam"}])
    server.post("/users/visitor/merge", {"into": "ann"})
    server.delete("/admin/events", item="spam")
    server.delete("/items/i0")
    server.train("lightkgcn", seed=1)
    server.delete("/users/u0")


@pytest.mark.parametrize("stored", sorted(FORMATS.iterdir()), ids=lambda path: path.name)
def test_a_stored_database_opens_with_all_that_it_held(serve, tmp_path, data, stored):
    path = tmp_path / "kgrec.db"
    path.write_bytes(gzip.decompress(stored.read_bytes()))
    server = serve(db=path)
    server.run("check")

    assert server.get("/items/sku") == {"item": "special", **ITEM}
    assert server.get("/users/visitor") == {"user": "ann", "total": 1,
                                            "events": [{**EVENT, "meaning": "interest"}]}
    assert server.get("/users/bot")["total"] == 0
    server.refused(404, "GET", "/items/i0")
    assert server.upload("events", [{"user": "u0", "item": "i1"}])["added"] == 0
    assert server.post("/recommend", {"user": "u1"})["source"] == "model"
    assert data.share_in_group("u1", server.recommend("u1", k=3)) == 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder) as fresh:
        fill(fresh)
        number, = sqlite3.connect(fresh.db).execute("PRAGMA user_version").fetchone()
        (FORMATS / f"{number}.sqlite.gz").write_bytes(gzip.compress(fresh.get("/admin/backup")))
