"""Runs kgrec beside its baselines on simulated data, and prints the ratios."""

import argparse
import contextlib
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any, Callable

from harness import ROOT, Server, run, to_csv, wait_until
from rig import Rig, Stopwatch
from shop import Shop

MODELS = ["auto", "popular", "ease", "lightkgcn", "kgcn", "gacn", "mtfe", "lgfrec", "kprn"]
ROUNDS = 3  # of a figure that is a median
PARTS: dict[str, Callable[[Rig, argparse.Namespace], None]] = {}


def part(function: Any) -> Any:
    PARTS[function.__name__.rstrip("_")] = function
    return function


def show(what: str, *figures: str) -> None:
    print(f"{what:<42}" + "".join(f"{figure:>20}" for figure in figures), flush=True)


def shop_of(items: int) -> Shop:
    users = min(max(items // 2, 2000), 100_000)
    return Shop(users, items, max(12 * users, 2 * items))


def train(server: Server, model: str, args: argparse.Namespace, **options: Any) -> dict[str, Any]:
    job = server.post("/admin/retrain",
                      {"model": model, "options": {"max_seconds": args.max_seconds, **options}})
    while job["state"] in ("queued", "running"):
        threading.Event().wait(0.1)
        job = server.get(f"/admin/jobs/{job['id']}")
    assert job["state"] == "done" and job["activated"], job
    return job


@part
def serve(rig: Rig, args: argparse.Namespace) -> None:
    """Top 10 from each model, beside FastAPI with faiss and beside nginx's fixed reply."""
    for shop in map(shop_of, args.items or [4000, 30_000, 100_000]):
        queries = rig.queries(shop)
        with rig.kgrec(shop) as server:
            train(server, "lgfrec", args)
            with rig.python_service(server, shop) as port:
                python = rig.load(port, queries).rate
            with rig.nginx(server.post("/recommend", queries[0])) as port:
                nginx = rig.load(port, queries).rate
            show(f"{shop.items:,} items", "requests/s", "x Python", "of nginx", "p99 alone, ms")
            show("  nginx", f"{nginx:,.0f}")
            show("  Python", f"{python:,.0f}")
            for model in sorted(args.models, key=lambda name: name != "lgfrec"):
                if model != "lgfrec":
                    train(server, model, args)
                rate = rig.load(server, queries).rate
                show(f"  {model}", f"{rate:,.0f}", f"{rate / python:.1f}", f"{rate / nginx:.0%}",
                     f"{rig.load(server, queries, connections=1).p99:.2f}")


@part
def extras(rig: Rig, args: argparse.Namespace) -> None:
    """What a filter, an explanation and a visitor's history add to a request's time."""
    variants = {"explain": {"explain": True}, "price filter": {"filter": {"price": {"lt": 50}}},
                "category filter": {"filter": {"category": "niche3"}},
                "history": {"history": ["i1", "i22", "i333"]}}
    for shop in map(shop_of, args.items or [4000, 30_000]):
        with rig.kgrec(shop) as server:
            show(f"{shop.items:,} items, time over plain", *variants)
            for model in args.models:
                train(server, model, args)
                plain = rig.load(server, rig.queries(shop)).rate
                rates = [rig.load(server, rig.queries(shop, **more)).rate
                         for more in variants.values()]
                show(f"  {model}", *(f"{plain / rate:.2f}" for rate in rates))


def upload_quietly(server: Server, body: bytes) -> None:
    """A client on another machine would take no time from the server or from wrk."""
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    server.upload("events", body)


@part
def busy(rig: Rig, args: argparse.Namespace) -> None:
    """p99 at a third of full load, while the serving core also trains or imports."""
    shop = shop_of((args.items or [30_000])[0])
    queries, events = rig.queries(shop), Shop(100_000, shop.items, 2_000_000).files(rig.cache)
    with rig.kgrec(shop) as server:
        train(server, "lgfrec", args)
        pause = 64 * 1000 / (rig.load(server, queries).rate / 3)

        def p99() -> float:
            return rig.load(server, queries, connections=64, pause=pause).p99

        def p99_importing(n: int) -> float:
            body = events["events"].read_bytes().replace(b"\nu", b"\nother%d" % n)
            importer = threading.Thread(target=upload_quietly, args=(server, body))
            importer.start()
            figure = p99()
            importer.join()
            return figure

        idle = statistics.median(p99() for _ in range(ROUNDS))
        job = server.post("/admin/retrain", {"model": "kgcn", "options": {"patience": 1000}})
        wait_until(lambda: server.get(f"/admin/jobs/{job['id']}").get("curve"))
        training = statistics.median(p99() for _ in range(ROUNDS))
        share = rig.load(server, queries).background
        server.wait_for_job(server.delete(f"/admin/jobs/{job['id']}"))
        importing = statistics.median(map(p99_importing, range(ROUNDS)))
    show("a third of full load", "p99, ms", "x idle")
    for what, figure in ("idle", idle), ("training", training), ("importing", importing):
        show(f"  {what}", f"{figure:.2f}", f"{figure / idle:.1f}")
    show("training's share of a core at full load", f"{share:.0%}")


@part
def events(rig: Rig, _: argparse.Namespace) -> None:
    """Single events from 64 connections, beside SQLite's durable single-row commits."""
    with contextlib.closing(sqlite3.connect(rig.folder / "commits.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                         "CREATE TABLE events (user, item, time)")
        with Stopwatch() as watch:
            for row in range(3000):
                db.execute("INSERT INTO events VALUES (?, ?, ?)", (row, row, row))
    shop = shop_of(30_000)
    with rig.kgrec(shop) as server:
        bodies = ({"user": f"u{n % shop.users}", "item": f"i{n * 7919 % shop.items}"}
                  for n in range(200_000))
        rate = rig.load(server, bodies, "/events", connections=64).rate
    show("single events", "a second", "x SQLite")
    show("  SQLite", f"{3000 / watch.seconds:,.0f}")
    show("  kgrec", f"{rate:,.0f}", f"{rate * watch.seconds / 3000:.1f}")


@part
def import_(rig: Rig, _: argparse.Namespace) -> None:
    """Two million events over HTTP, beside the sqlite3 shell with no index."""
    shop = Shop(100_000, 30_000, 2_000_000)
    path = shop.files(rig.cache)["events"]
    with Stopwatch() as shell:
        subprocess.run(["sqlite3", rig.folder / "import.db", f".import --csv '{path}' events"],
                       check=True)
    body = path.read_bytes()
    with rig.kgrec() as server, Stopwatch() as ours:
        assert server.upload("events", body)["added"] == shop.events
    show("import", "rows/s", "x sqlite3")
    show("  sqlite3", f"{shop.events / shell.seconds:,.0f}")
    show("  kgrec", f"{shop.events / ours.seconds:,.0f}", f"{shell.seconds / ours.seconds:.2f}")


def train_each(rig: Rig, args: argparse.Namespace, shop: Shop) -> None:
    show(f"{shop.events:,} events, {shop.items:,} items", "training, s", "NDCG / popular's",
         "peak MB", "restart, s", "p99 alone, ms")
    queries = rig.queries(shop)
    with rig.kgrec(shop, "--keep-versions", "1") as server:
        for model in args.models:
            job = train(server, model, args)
            peak = server.peak_megabytes()
            server.stop()
            with Stopwatch() as restart:
                server.start()
            ndcg, popular = (job["metrics"][name]["mean"] for name in ("ndcg", "popular_ndcg"))
            show(f"  {model}", f"{job['seconds']:.1f}" + " (cut)" * job["ran_out_of_time"],
                 f"{ndcg:.3f} / {popular:.3f}", f"{peak:,}", f"{restart.seconds:.1f}",
                 f"{rig.load(server, queries, connections=1).p99:.2f}")


@part
def training(rig: Rig, args: argparse.Namespace) -> None:
    """Time, quality and memory of each model, on 100,000 events or with --items."""
    for shop in map(shop_of, args.items) if args.items else [Shop(1000, 1700, 100_000)]:
        train_each(rig, args, shop)


@part
def epochs(rig: Rig, args: argparse.Namespace) -> None:
    """Events a second of kgcn at RecBole's default settings, without validation."""
    settings = {"dimensions": 64, "neighbours": 4, "hops": 1, "batch_size": 2048, "negatives": 1,
                "group": 1, "loss": "cross_entropy", "epochs": 3}
    show("kgcn", "events/s")
    for shop in Shop(1000, 1700, 100_000), Shop(6000, 3700, 1_000_000):
        with rig.kgrec(shop) as server:
            curve = train(server, "kgcn", args, **settings)["curve"]
        # Validation holds out five likes of a user at the most.
        rate = (shop.events - 5 * shop.users) / statistics.median(p["seconds"] for p in curve)
        show(f"  {shop.events:,} events", f"{rate:,.0f}")


@part
def large(rig: Rig, args: argparse.Namespace) -> None:
    """The same at the shape of MovieLens-20M. Give it --max-seconds 900."""
    train_each(rig, args, Shop(138_000, 17_000, 13_500_000, 102_000, 466_000))


@part
def million(rig: Rig, args: argparse.Namespace) -> None:
    """The same with a million items."""
    train_each(rig, args, shop_of(1_000_000))


def calls(server: Server, folder: Path) -> dict[str, Callable[[int], object]]:
    """Each takes a number, so that no call repeats an earlier one."""
    def triple(n: int) -> list[dict[str, str]]:
        return [{"head": f"i{n}", "relation": "fact0", "tail": "e0"}]

    def table(kind: str, n: int) -> Path:
        rows = {"events": [{"user": f"v{n}", "item": "i1"}], "triples": triple(n + 10),
                "items": [{"item": f"y{n}", "brand": "brand0"}]}
        path = folder / f"{kind}.csv"
        path.write_bytes(to_csv(rows[kind]))
        return path

    def offline(*arguments: object) -> object:
        return run(*arguments, "--db", folder / "backup0.db")

    kinds = ("events", "items", "triples")
    reads = ["/health", "/ready", "/metrics", "/openapi.json", "/admin/stats", "/admin/models",
             "/admin/jobs", "/admin/jobs/1", "/admin/imports", "/users", "/items/i1",
             "/items?q=product+77",
             *(f"/admin/export/{kind}"
               for kind in ("events", "items", "triples", "recommendations", "embeddings")),
             "/admin/backup"]
    return {
        "POST /predict": lambda n: server.post("/predict", {"user": f"u{n}", "items": ["i1"]}),
        "POST /similar": lambda n: server.post("/similar", {"item": f"i{n}"}),
        "POST /events": lambda n: server.post("/events", {"user": f"u{n}", "item": "i1"}),
        "PUT /items/{id}": lambda n: server.put(
            f"/items/x{n}", {"attributes": {"brand": "brand0"}}),
        "DELETE /items/{id}": lambda n: server.delete(f"/items/i{n + 100}"),
        "POST /triples": lambda n: server.post("/triples", triple(n)),
        "DELETE /triples": lambda n: server.delete("/triples", triple(n)),
        "GET /users/{id}": lambda n: server.get(f"/users/u{n}"),
        "POST /users/{id}/merge": lambda n: server.post(f"/users/u{n}/merge", {"into": f"w{n}"}),
        "DELETE /users/{id}": lambda n: server.delete(f"/users/w{n}"),
        "DELETE /admin/events": lambda n: server.delete("/admin/events", item=f"i{n + 200}"),
        "POST /items": lambda n: server.post("/items", [{"item": f"z{n}"}]),
        "POST /tokens": lambda n: server.post("/tokens", {"user": f"u{n}"}),
        **{f"POST /admin/import/{kind}":
           lambda n, kind=kind: server.upload(kind, table(kind, n).read_bytes()) for kind in kinds},
        "POST /admin/retrain, popular": lambda _: server.train("popular"),
        "POST /admin/models/{version}/activate": lambda _: server.post("/admin/models/1/activate"),
        "PUT, then DELETE /admin/split": lambda n: (
            server.put("/admin/split", {"version": 2 + n}), server.delete("/admin/split")),
        "POST /admin/evaluate, popular": lambda _: server.wait_for_job(
            server.post("/admin/evaluate", {"models": ["popular"]})),
        **{f"GET {path}": lambda _, path=path: server.get(path) for path in reads},
        "kgrec check": lambda _: server.run("check"),
        "kgrec backup": lambda n: server.run("backup", folder / f"backup{n}.db"),
        "kgrec export events": lambda _: server.run("export", "events"),
        "kgrec import events": lambda n: offline("import", "events", table("events", n + 3)),
        "kgrec train, popular": lambda _: offline("train", "--model", "popular"),
        "kgrec evaluate, popular": lambda _: offline("evaluate", "--model", "popular"),
    }


@part
def routes(rig: Rig, args: argparse.Namespace) -> None:
    """The other routes and commands, at two sizes ten times apart, as a Python client sees them."""
    sizes, times = args.items or [10_000, 100_000], {}
    for shop in map(shop_of, sizes):
        with rig.kgrec(shop, "--keep-versions", "4") as server:
            train(server, "lgfrec", args)
            for name, call in calls(server, server.folder).items():
                rounds = []
                for n in range(ROUNDS):
                    with Stopwatch() as watch:
                        call(n)
                    rounds.append(watch.seconds * 1000)
                times.setdefault(name, []).append(f"{statistics.median(rounds):,.1f}")
    show("milliseconds", *(f"{items:,} items" for items in sizes))
    for name, figures in times.items():
        show(f"  {name}", *figures)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tests/bench/run", description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="parts:\n" + "\n".join(f"  {name:<10}{job.__doc__}" for name, job in PARTS.items()))
    parser.add_argument("parts", nargs="*", help="default: all but large and million")
    parser.add_argument("--items", type=int, nargs="+", help="catalogue sizes")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS, metavar="MODEL")
    parser.add_argument("--seconds", type=int, default=3, help="of each load")
    parser.add_argument("--max-seconds", type=float, default=60, help="of each training run")
    parser.add_argument("--python", default=sys.executable, help="runs the FastAPI baseline")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(unknown)}")
    # Beside the build, because /tmp may be in memory, where a sync costs nothing.
    cache = ROOT / "build" / "bench"
    cache.mkdir(parents=True, exist_ok=True)
    for name in args.parts or [name for name in PARTS if name not in ("large", "million")]:
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            PARTS[name](Rig(Path(folder), cache, args.seconds, args.python), args)
        print()


if __name__ == "__main__":
    main()
