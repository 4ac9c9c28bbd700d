"""Random writes, queries, trainings and restarts, against a plain model of what may be returned.

KGREC_PROPERTY_SEEDS=50 runs more seeds.
"""

import os
import random
from collections import namedtuple

import pytest

Event = namedtuple("Event", "item type time id source")
Record = namedtuple("Record", "genre hidden aliases")

USERS = [f"u{n}" for n in range(24)]
ITEMS = [f"i{n}" for n in range(24)]
GENRES = ["jazz", "soul", "7"]
TYPES = ["view", "view", "purchase", "dislike", "impression"]
EPOCH = 1_600_000_000


def alias_of(item):
    return f"sku-{item}"


class Shop:
    """What the server should hold. Every event is dated before any erasure."""

    def __init__(self):
        self.events = {}  # by user
        self.merged = {}  # an old id and the account that it stands for
        self.erased = set()
        self.records = {}
        self.deleted = set()
        self.aliases = {}
        self.facts = set()  # (item, genre)
        self.has_catalogue = False

    def account(self, user):
        return self.merged.get(user, user)

    def keep(self, user, event):
        def key(e):
            return e.item, e.type, e.id or e.time

        held = self.events.setdefault(self.account(user), [])
        is_new = key(event) not in map(key, held)
        if is_new:
            held.append(event)
        return is_new

    def add(self, rows, source=None):
        return sum(self.keep(row["user"], Event(row["item"], row["type"], row["time"],
                                                row.get("id"), source))
                   for row in rows if row["user"] not in self.erased)

    def merge(self, user, into):
        into = self.account(into)
        if user != into:
            moved = sorted(self.events.pop(user, []), key=lambda event: event.time)
            self.merged = {old: into if new == user else new for old, new in self.merged.items()}
            self.merged[user] = into
            for event in moved:
                self.keep(into, event)

    def erase(self, user):
        account = self.account(user)
        names = {account} | {old for old, new in self.merged.items() if new == account}
        self.erased |= names
        self.events.pop(account, None)
        self.merged = {old: new for old, new in self.merged.items() if old not in names}

    def remove(self, doomed):
        before = self.count()
        self.events = {user: [event for event in events if not doomed(event)]
                       for user, events in self.events.items()}
        return before - self.count()

    def put(self, item, record):
        self.deleted.discard(item)
        self.records[item] = record
        self.aliases.pop(alias_of(item), None)
        self.aliases.update({alias: item for alias in record.aliases})

    def count(self):
        return sum(map(len, self.events.values()))

    def item(self, name):
        return self.aliases.get(name, name)

    def items(self):
        named = {self.item(event.item) for events in self.events.values() for event in events}
        return (named | set(self.records)) - self.deleted

    def recommendable(self):
        return {item for item in self.items()
                if (not self.records[item].hidden if item in self.records
                    else not self.has_catalogue)}

    def seen(self, user):
        return {self.item(event.item) for event in self.events.get(self.account(user), [])
                if event.type != "impression"}

    def has_genre(self, item, genre):
        record = self.records.get(item)
        return (item, genre) in self.facts or (record and record.genre == genre)


class Game:
    """Each move does one thing to both the server and the model, and compares what they say."""

    def __init__(self, server, seed):
        self.server, self.shop, self.random = server, Shop(), random.Random(seed)
        self.imports = []

    def pick(self, options):
        return self.random.choice(sorted(options))

    def chance(self, probability):
        return self.random.random() < probability

    def rows(self, count):
        def row():
            item = self.pick(ITEMS)
            return {"user": self.pick(USERS), "item": alias_of(item) if self.chance(0.1) else item,
                    "type": self.pick(TYPES), "time": EPOCH + self.random.randrange(6),
                    **({"id": self.pick("ab")} if self.chance(0.3) else {})}

        return [row() for _ in range(count)]

    def post_events(self):
        rows = self.rows(self.random.randint(1, 6))
        assert self.server.post("/events", rows)["added"] == self.shop.add(rows)

    def post_bad_events(self):
        self.server.refused(400, "POST", "/events", self.rows(2) + [{"user": "u", "item": ""}])

    def import_events(self):
        rows = self.rows(60)
        report = self.server.upload("events", rows)
        self.imports.append(report["import"])
        assert report["added"] == self.shop.add(rows, report["import"])

    def delete_events(self):
        item, kind, time = self.pick(ITEMS), self.pick(TYPES), EPOCH + self.random.randrange(6)
        choices = [({"item": item}, lambda e: self.shop.item(e.item) == item),
                   ({"type": kind, "after": time}, lambda e: e.type == kind and e.time >= time),
                   ({"type": kind, "before": time}, lambda e: e.type == kind and e.time < time)]
        if self.imports:
            number = self.pick(self.imports)
            choices.append(({"import": number}, lambda e: e.source == number))
        query, doomed = self.random.choice(choices)
        foretold = self.server.delete("/admin/events", dry_run=True, **query)["removed"]
        assert self.server.delete("/admin/events", **query)["removed"] == foretold
        assert self.shop.remove(doomed) == foretold

    def merge(self):
        user, into = self.pick(USERS), self.pick(USERS)
        request = "POST", f"/users/{user}/merge", {"into": into}
        if user in self.shop.merged and self.shop.account(user) != self.shop.account(into):
            self.server.refused(409, *request)
        else:
            self.server.call(*request)
            self.shop.merge(self.shop.account(user), into)

    def erase(self):
        user = self.pick(USERS)
        self.server.delete(f"/users/{user}")
        self.shop.erase(user)

    def put_item(self):
        item = self.pick(ITEMS)
        record = Record(self.pick(GENRES), self.chance(0.2), [alias_of(item)][:self.chance(0.5)])
        self.server.put(f"/items/{item}", {"attributes": {"genre": record.genre},
                                           "hidden": record.hidden, "aliases": record.aliases})
        self.shop.put(item, record)

    def hide_item(self):
        item, hidden = self.pick(ITEMS), self.chance(0.5)
        request = "PATCH", f"/items/{item}", {"hidden": hidden}
        if item in self.shop.items():
            self.server.call(*request)
            record = self.shop.records.get(item, Record(None, False, []))
            self.shop.put(item, record._replace(hidden=hidden))
        else:
            self.server.refused(404, *request)

    def delete_item(self):
        item = self.pick(ITEMS)
        if item in self.shop.items():
            self.server.delete(f"/items/{item}")
            self.shop.records.pop(item, None)
            self.shop.deleted.add(item)
        else:
            self.server.refused(404, "DELETE", f"/items/{item}")

    def replace_catalogue(self):
        genres = {item: self.pick(GENRES[:2]) for item in self.random.sample(ITEMS, 20)}
        self.server.upload("items", [{"item": item, "genre": genre}
                                     for item, genre in genres.items()], replace=True, force=True)
        for item, record in list(self.shop.records.items()):
            self.shop.put(item, record._replace(hidden=True))
        for item, genre in genres.items():
            self.shop.put(item, Record(genre, False, []))
        self.shop.has_catalogue = True

    def flip_triple(self):
        fact = self.pick(ITEMS), self.pick(GENRES[:2])
        self.server.call("DELETE" if fact in self.shop.facts else "POST", "/triples",
                         [{"head": fact[0], "relation": "genre", "tail": fact[1]}])
        self.shop.facts ^= {fact}

    def recommend(self):
        user, query = self.pick(USERS), {"k": self.pick([3, 100])}
        allowed = self.shop.recommendable()
        if self.chance(0.2):
            query["include_seen"] = True
        else:
            allowed -= self.shop.seen(user)
        if self.chance(0.3):
            genre = self.pick(GENRES)
            query["filter"] = {"genre": {"in": [genre]}}
            allowed = {item for item in allowed if self.shop.has_genre(item, genre)}
        if self.chance(0.3):
            query["exclude"] = self.random.sample(ITEMS, 5)
            allowed -= set(query["exclude"])
        reply = self.server.request("POST", "/recommend", {"user": user, **query})
        if reply.status == 400 and not allowed:
            assert "genre" in reply.body["detail"]  # nothing has had that attribute yet
            return
        found = [entry["item"] for entry in reply.body["items"]]
        assert set(found) <= allowed
        assert len(set(found)) == len(found) == min(query["k"], len(allowed))

    def read_user(self):
        user = self.pick(USERS)
        reply = self.server.request("GET", f"/users/{user}")
        found = reply.body["events"] if reply.status == 200 else []
        expected = self.shop.events.get(self.shop.account(user), [])
        assert sorted((e["item"], e["type"], e.get("id", "")) for e in found) == \
            sorted((e.item, e.type, e.id or "") for e in expected)

    def read_stats(self):
        stats, shop = self.server.get("/admin/stats"), self.shop
        genres = {(item, record.genre) for item, record in shop.records.items() if record.genre}
        assert [stats[name] for name in ("users", "items", "events", "triples")] == [
            sum(map(bool, shop.events.values())), len(shop.recommendable()), shop.count(),
            len(genres | shop.facts)]

    def train(self):
        # It may fail for want of data, or be held back. Either way the answers must stay allowed.
        wish = self.random.choice([{"model": "popular"}, {"model": "ease"},
                                   {"model": "lightkgcn", "options": {"epochs": 2}}])
        self.server.wait_for_job(self.server.post("/admin/retrain", wish))

    def restart(self):
        (self.server.kill if self.chance(0.5) else self.server.stop)()
        self.server.start()

    def play(self, steps):
        moves = {self.post_events: 30, self.post_bad_events: 2, self.import_events: 3,
                 self.delete_events: 3, self.merge: 2, self.erase: 1, self.put_item: 10,
                 self.hide_item: 4, self.delete_item: 3, self.replace_catalogue: 0.5,
                 self.flip_triple: 5, self.recommend: 50, self.read_user: 10, self.read_stats: 10,
                 self.train: 2, self.restart: 1.5}
        for move in self.random.choices(list(moves), list(moves.values()), k=steps):
            move()


@pytest.mark.parametrize("seed", range(int(os.environ.get("KGREC_PROPERTY_SEEDS", 2))))
def test_every_reply_is_one_that_the_model_allows(server, seed):
    Game(server, seed).play(400)
