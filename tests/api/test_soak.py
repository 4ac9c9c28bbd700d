"""Mixed load with retraining, on data that keeps its size: no errors, and memory that stays flat.

The ordinary suite makes one quick pass. tests/faults/run keeps it up for 20 minutes.
"""

import itertools
import random
import statistics
import time
from collections import Counter

from disk import LONG, SEED
from harness import mint_token
from simulated import simulate

SECONDS, STEPS_A_SECOND = 1200, 30
STEPS_A_ROUND = 300 if LONG else 100
USERS, ITEMS = (1000, 300) if LONG else (40, 40)


class Load:
    """Each step may name a few users and items at random. A round ends by undoing its events."""

    def __init__(self, server):
        self.server, self.rng = server, random.Random(SEED)
        self.data = simulate(USERS, ITEMS)
        server.load(self.data)
        self.models = itertools.cycle(server.get("/admin/models")["models"])
        self.job = server.train("popular")
        self.counts = Counter()

    def step(self):
        server, rng = self.server, self.rng
        user = f"u{rng.randrange(USERS)}"
        item, *others = (f"i{number}" for number in rng.sample(range(ITEMS), 6))
        triple = {"head": item, "relation": "near", "tail": others[0]}
        requests = [
            lambda: server.recommend(user),
            lambda: server.recommend(key=mint_token(user), explain=True, fields=["title"]),
            lambda: server.recommend(history=others, k=300, cap={"director": 2}),
            lambda: server.recommend(user, filter={"price": {"lt": rng.randrange(ITEMS)}}),
            lambda: server.post("/similar", {"item": item}),
            lambda: server.post("/predict", {"user": user, "items": others}),
            lambda: server.post("/events", [{"user": user, "item": other, "type": "click"}
                                            for other in others]),
            lambda: server.patch(f"/items/{item}", {"attributes": {"price": rng.randrange(ITEMS)}}),
            lambda: (server.post("/triples", triple), server.delete("/triples", triple)),
            lambda: server.get(f"/users/{user}"),
            lambda: server.refused(400, "POST", "/events", {"user": user}),
            server.disconnect,
        ]
        rng.choice(requests)()
        self.counts["steps"] += 1

    def end_round(self):
        server = self.server
        server.delete("/admin/events", type="click")
        server.upload("items", self.data.items, replace=True)
        server.upload("events", self.data.events[:500])
        server.get("/admin/export/items")
        server.get("/admin/backup")
        server.delete(f"/users/guest{self.counts['steps']}")
        job = server.get(f"/admin/jobs/{self.job['id']}")
        assert job["state"] in ("queued", "running", "done"), job
        if job["state"] == "done":
            model = next(self.models)
            brief = {"epochs": 1 for option in model["options"] if option["name"] == "epochs"}
            self.job = server.post("/admin/retrain", {"model": model["name"], "options": brief})
            self.counts["trainings"] += 1


def test_mixed_load_brings_no_error_and_no_growth(serve):
    server = serve("--retrain-every", 0)
    load, samples = Load(server), []
    end = time.monotonic() + (SECONDS if LONG else 0)
    while not samples or time.monotonic() < end:
        for _ in range(STEPS_A_ROUND):
            load.step()
            time.sleep(1 / STEPS_A_SECOND if LONG else 0)
        load.end_round()
        samples.append(server.metrics())
    assert '"level":"info"' in server.log
    assert '"level":"error"' not in server.log
    if not LONG:
        return

    def by_quarter(name):
        size = len(samples) // 4
        return [statistics.median(sample[name] for sample in samples[start:start + size])
                for start in range(0, 4 * size, size)]

    memory = by_quarter("process_resident_memory_bytes")
    requests = sum(count for name, count in samples[-1].items()
                   if name.startswith("kgrec_requests_total"))
    print(f"{requests:.0f} requests, {dict(load.counts)}; median resident MiB by quarter:",
          *(f"{size / 2 ** 20:.1f}" for size in memory))
    assert memory[3] <= 1.1 * memory[1]  # the first quarter warms up
