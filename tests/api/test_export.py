"""Exports import again to the same data, and give what the model knows."""

import csv
import io
import random

import pytest

from harness import run, segment

KINDS = ("items", "triples", "events")
PIECES = ["=1+1", "+", "-", "@", "'", '"', ",", ";", "|", "\t", "\n", "\r\n", " ", "\\", "%2F", "/",
          "007", "7", "7.0", "1.2E+12", "NULL", "NaN", "true", "[", "]", "{a}", ":list", "é", "😀",
          "\ufeff", "2024-03-21", "https://a.test/", "Total", "Default Title", "item", "hidden"]


def rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def awkward_data(rng):
    def text():
        return "".join(rng.choices(PIECES, k=rng.choice([1, 1, 2, 3])))

    def texts(count):
        return sorted({text() for _ in range(count)})

    def number():
        return rng.choice([0, -3, 0.1, 1.125, 1e21, 123456789012345, rng.random(), 1500])

    def value():
        return rng.choice([text(), text(), "", number(), True, False, texts(rng.randrange(4)),
                           "2024-03-21T10:00:00.250Z"])

    users, names, attributes = texts(20), texts(60), texts(8)
    rng.shuffle(names)
    ids, aliases = names[:30], names[30:]
    items = [{"item": name, "hidden": rng.random() < 0.2,
              "aliases": [aliases.pop()] if aliases and rng.random() < 0.3 else [],
              "attributes": {key: value() for key in rng.sample(attributes, 3)}} for name in ids]
    events = [{"user": rng.choice(users), "item": rng.choice(names),
               "time": rng.randrange(1, 1700000000) + rng.choice([0, 0.5]),
               **rng.choice([{}, {"type": text()}, {"value": number()}, {"id": text()}])}
              for _ in range(100)]
    triples = [{"head": rng.choice(ids), "relation": text(), "tail": text()} for _ in range(40)]
    return items, events, triples


def records(text):
    """The rows, whatever the order of rows and columns."""
    header, *body = rows(text)
    return sorted(sorted(zip(header, row)) for row in body)


@pytest.mark.parametrize("seed", range(4))
def test_awkward_data_survives_the_round_trip(serve, tmp_path, seed):
    first, second = serve(db=tmp_path / "first.db"), serve(db=tmp_path / "second.db")
    items, events, triples = awkward_data(random.Random(seed))
    first.post("/items", items)
    first.post("/triples", triples)
    first.post("/events", events)
    first.upload("events", "user,item,rating\nundated,x,2\nundated,y,5\n", min_value=3)

    files = {kind: first.get(f"/admin/export/{kind}") for kind in KINDS}
    for kind, file in files.items():
        assert second.upload(kind, file)["skipped"] == 0
        assert records(second.get(f"/admin/export/{kind}")) == records(file), kind
    for item in items:
        path = f"/items/{segment(item['item'])}"
        assert second.get(path) == first.get(path)
    for user in {event["user"] for event in events}:
        assert second.get(f"/users/{segment(user)}") == first.get(f"/users/{segment(user)}")
    for count in ("users", "events", "triples"):
        assert second.get("/admin/stats")[count] == first.get("/admin/stats")[count]
    for kind, file in files.items():
        assert first.upload(kind, file)["added"] == 0
        assert second.upload(kind, file)["changed"] == 0


def test_a_spreadsheet_finds_no_formula(server):
    formulas = ["=SUM(A1)", "+1", "-1+1", "@cmd", "\t=1", "'=1"]
    server.post("/items", [{"item": text, "attributes": {text: text}} for text in formulas])
    server.post("/events", [{"user": text, "item": text, "type": text} for text in formulas])
    server.post("/triples", [{"head": text, "relation": text, "tail": "x"} for text in formulas])
    for kind in KINDS:
        cells = {cell for row in rows(server.get(f"/admin/export/{kind}")) for cell in row}
        assert {"'" + text for text in formulas} <= cells
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t"))]


def test_an_empty_export_changes_nothing(server):
    for kind in KINDS:
        assert server.upload(kind, server.get(f"/admin/export/{kind}"))["rows"] == 0
    server.post("/events", {"user": "u", "item": "a"})
    assert server.recommend() == ["a"]


@pytest.mark.parametrize("kind, flag", [("events", "-k"), ("items", "--version"),
                                        ("embeddings", "-k")])
def test_a_flag_that_would_do_nothing_is_refused(tmp_path, kind, flag):
    done = run("export", kind, flag, 10, "--db", tmp_path / "kgrec.db", status=1)
    assert f"{flag} is not for an export of {kind}" in done.stderr


def test_the_model_is_exported(loaded, data):
    assert "no model" in loaded.refused(409, "GET", "/admin/export/recommendations")
    popular = loaded.train("popular")["version"]
    loaded.train("lightkgcn")
    loaded.delete("/users/u1")
    loaded.delete("/items/i1")

    file = loaded.get("/admin/export/recommendations", k=3)
    header, *body = rows(file)
    assert header == ["user", "rank", "item", "score"]
    assert {row[0] for row in body} == {event["user"] for event in data.events} - {"u1"}
    assert [(rank, item) for user, rank, item, _ in body if user == "u2"] == \
        list(zip("123", loaded.recommend("u2", k=3)))
    assert run("export", "recommendations", "-k", 3, "--db", loaded.db).stdout == file

    header, *body = rows(loaded.get("/admin/export/embeddings"))
    assert {row[0] for row in body} == {item["item"] for item in data.items} - {"i1"}
    assert header[:2] == ["item", "d1"] and {len(row) for row in body} == {len(header)}
    assert len({tuple(map(float, row[1:])) for row in body}) == len(body)
    assert "no item embeddings" in \
        loaded.refused(409, "GET", "/admin/export/embeddings", version=popular)
