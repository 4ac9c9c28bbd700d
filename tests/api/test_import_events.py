"""Files of events, as people have them."""

import bz2
import csv
import gzip
import io
import json
import lzma
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import run, wait_until

PLAIN = ("user,item,value,time\n"
         "ann,café,4.5,2024-03-21T10:00:00Z\n"
         "bob,007,1500,2024-03-02T23:30:00Z\n")
EXPECTED = [("ann", "café", "4.5", "2024-03-21T10:00:00Z"),
            ("bob", "007", "1500", "2024-03-02T23:30:00Z")]
OBJECTS = [dict(zip(("user", "item", "value", "time"), row)) for row in EXPECTED]


def stored(server, *fields):
    rows = csv.DictReader(io.StringIO(server.get("/admin/export/events"), newline=""))
    return sorted(tuple(row[name] for name in fields or ("user", "item", "value", "time"))
                  for row in rows)


def with_times(first, second):
    return f'user,item,value,time\nann,café,4.5,"{first}"\nbob,007,1500,"{second}"\n'


def skips(report):
    return {skip["reason"]: (skip["rows"], skip["lines"]) for skip in report["skips"]}


SAME_EVENTS = {
    "crlf with a bom": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "blank rows": PLAIN.replace("\n", "\n\n , ,,\n"),
    "titles above": "Orders by user\n\nUser,admin\n" + PLAIN,
    "a hint for excel": "sep=;\n" + PLAIN.replace(",", ";"),
    "totals below": PLAIN + "Total,2,1504.5,\n",
    "joined files": PLAIN.replace("bob", "user,item,value,time\nbob"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "double colons": PLAIN.replace(",", "::"),
    "padding": PLAIN.replace(",", " , "),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "all quoted, with a bom": '\ufeff"' + PLAIN.replace(",", '";"').replace("\n", '"\n"')[:-1],
    "decimal comma": PLAIN.replace(",", ";").replace("4.5", "4,5").replace("1500", "1.500"),
    "thousands": PLAIN.replace("1500", '"1,500"'),
    "other names": PLAIN.replace("user,item,value,time", " Customer ID,SKU,Weight,Created At"),
    "german names": PLAIN.replace("user,item,value,time", "Kunden-Nr.,Artikelnummer,Menge,Datum"),
    "typed names": PLAIN.replace("user,item,value,time",
                                 "user_id:token,item_id:token,score:float,timestamp:float"),
    "date beside time": "Date,Time,item,user,value\n21.03.2024,10:00,café,ann,4.5\n"
                        "02.03.2024,23:30,007,bob,1500\n",
    "seconds": with_times(1711015200, "1709422200.0"),
    "milliseconds": with_times(1711015200000, 1709422200000),
    "microseconds": with_times(1711015200000000, 1709422200000000),
    "digits to the minute": with_times(202403211000, 202403022330),
    "digits to the second": with_times(20240321100000, 20240302233000),
    "basic iso 8601": with_times("20240321T100000Z", "20240303T003000+0100"),
    "zones": with_times("2024-03-21 15:30:00+05:30", "2024-03-02 18:30:00 -0500"),
    "no zone": with_times("2024-03-21 10:00", "2024-03-02 23:30:00.000000 UTC"),
    "day first": with_times("21/03/2024 10:00", "02/03/2024 23:30"),
    "month first": with_times("3/21/24 10:00 AM", "3/2/24 11:30 PM"),
    "month names": with_times("Mar 21, 2024 10:00", "March 2, 2024 23:30"),
    "gzip in two members": gzip.compress(PLAIN[:30].encode()) + gzip.compress(PLAIN[30:].encode()),
    "json lines": "\n\n".join(map(json.dumps, OBJECTS)),
    "json array": json.dumps(OBJECTS, indent=2),
    "nested json": "\n".join(json.dumps(
        {"userId": user, "timestamp": time, "properties": {"product_id": item,
                                                           "value": float(value)}})
        for user, item, value, time in EXPECTED),
}


def test_every_form_gives_the_same_events(server):
    for form, file in SAME_EVENTS.items():
        report = server.upload("events", file)
        assert stored(server) == EXPECTED, form
        server.delete("/admin/events", **{"import": report["import"]})


def test_the_same_file_twice_adds_nothing(server):
    assert server.upload("events", PLAIN)["added"] == 2
    again = server.upload("events", PLAIN)
    assert (again["rows"], again["added"], again["repeated"]) == (2, 0, 2)


REFUSALS = [
    ("", {}, "empty"),
    ("1\t7\t5\t1711015200\n2\t7\t3\t1711015200\n", {}, "header=false"),
    ("1,7\n2,7\n", {"user": 1, "item": 2}, "header=false"),
    (PLAIN.replace("\n", ""), {}, "--data-binary"),
    (f"--cut\r\nContent-Disposition: form-data\r\n\r\n{PLAIN}\r\n--cut--\r\n", {}, "multipart"),
    ("1,book\n2,pen\n", {}, "header=false"),
    ("1,7,rating\n2,7,view\n", {"user": 1, "item": 2}, "header=false"),
    ("1,ann,a,view\n", {"header": False}, "user=2 item=3"),
    ("id,title\n1,Rain\n", {}, "import it as items"),
    ("who,item\nann,a\n", {}, 'user=NAME. The columns are "who", "item"'),
    ("user_id,customer_id,item\n1,2,a\n", {}, 'both "user_id" and "customer_id"'),
    (PLAIN, {"time": "when"}, 'no column "when"'),
    (PLAIN, {"user": "item", "item": 2}, "another option"),
    (PLAIN, {"replace": True}, "min_value"),
    (PLAIN, {"dry_run": "maybe"}, "true or false"),
    (PLAIN, {"encoding": "klingon"}, "unknown encoding"),
    ("user,item\nann,a\n", {"min_value": 3}, "value=NAME"),
    (PLAIN.encode("latin1"), {}, "line 2: the text is not UTF-8; name the file's encoding"),
    (PLAIN.encode("utf-16"), {}, "UTF-16"),
    (b"PK\3\4\x14\0", {}, ".xlsx"),
    (lzma.compress(PLAIN.encode()), {}, "compressed with xz"),
    (bz2.compress(PLAIN.encode()), {}, "compressed with bzip2"),
    ('<?xml version="1.0"?>\n<orders/>\n', {}, "this is XML"),
    (json.dumps({"events": OBJECTS}, indent=2), {}, "line 1: an object spans several lines"),
    (PLAIN + "cy,a,(2),\n", {}, '"(2)" is not a number'),
    (gzip.compress(PLAIN.encode())[:-9], {}, "cut short"),
    (json.dumps(OBJECTS)[:-1], {}, "cut short"),
    (json.dumps(OBJECTS[0]) + '\n{"user": \n', {}, "line 2"),
    ("// events\n" + json.dumps(OBJECTS[0]), {}, "line 1: each line must hold one whole JSON"),
    ("Email,Item #,Item Name\na,,Fee\na,1,Hat\na,2,Cap\n", {}, "number the lines of each order"),
    (PLAIN + "cy,a\n", {}, "line 4: the row has 2 cell"),
    (PLAIN + "cy,a,4,5,\n", {}, "line 4: the row has 5 cell"),
    (PLAIN + "cy,a,4,5\n", {}, 'line 4: column "time"'),
    (PLAIN + 'cy,"a,1,\ndi,b,1,\n', {"skip_bad_rows": True}, "line 4: a quote opens"),
    (PLAIN + 'cy,"a,1,\ndi,"b",1,\n', {"skip_bad_rows": True}, "line 4: a quote opens"),
    (PLAIN + "cy,a,lots,\n", {}, 'line 4: column "value": "lots" is not a number'),
    (PLAIN + "cy,a,1,2024-02-30\n", {}, 'line 4: column "time"'),
    (PLAIN + "cy,a,1,2999-01-01\n", {}, "line 4"),
    (PLAIN + "cy,4.00638E+12,1,\n", {}, "rounded by a spreadsheet"),
    (PLAIN + f"cy,{'x' * 1025},1,\n", {}, "line 4"),
    (with_times("01/02/2024", "03/04/2024"), {"skip_bad_rows": True}, "time_format=day-first"),
    (with_times("13/02/2024", "02/13/2024"), {}, "line 3"),
    (with_times("45372.5", "45353"), {}, "time_format=excel"),
    ('user,item,value\nann,a,"1,500"\n', {}, "decimal=point"),
    ("user;item;value\nann;a;1.500\n", {}, "decimal=point"),
]


def test_a_refusal_names_its_cause_and_stores_nothing(server):
    for file, options, cause in REFUSALS:
        assert cause in server.refused(400, "POST", "/admin/import/events", file, **options), file
    assert server.get("/admin/stats")["events"] == 0


@pytest.mark.parametrize("file, options, expected", [
    ("a\tb\t5\t1711015200\n", {"header": False}, ("a", "b", "5", "2024-03-21T10:00:00Z")),
    ("b,a\n", {"header": False, "user": 2, "item": 1}, ("a", "b", "", "")),
    ("1,a,b,view\n", {"header": False, "user": 2, "item": 3}, ("a", "b", "", "")),
    ("wer,was\na,b\n", {"user": "Wer", "item": "was"}, ("a", "b", "", "")),
    ("wer,was\na,b\n", {"header": True, "user": 1, "item": 2}, ("a", "b", "", "")),
    ("wer,was,wie\nuser,book,c\n", {"header": True, "user": 1, "item": 2},
     ("user", "book", "", "")),
    ("Email,Item #,Item Name\na,42,Hat\n", {}, ("a", "42", "", "")),
    ("Email,Item #,Item Name\na,1,Hat\n", {"item": "Item Name"}, ("a", "Hat", "", "")),
    ("user,item,Date,Time\na,b,2024-03-21,\n", {}, ("a", "b", "", "2024-03-21T00:00:00Z")),
    ("user,item,Date,Time\na,b,,\n", {}, ("a", "b", "", "")),
    ("Email,SKU,Item #\na,b,1\n", {}, ("a", "b", "", "")),
    ("Email,Item #,Product\na,b,Big hat\n", {}, ("a", "b", "", "")),
    ('{"user": "a", "item": "b", "time": 1711015200.123456}', {},
     ("a", "b", "", "2024-03-21T10:00:00.123456Z")),
    ("user,item,time\na,b,soon\n", {"time": "none"}, ("a", "b", "", "")),
    ("user~~item\né~~b\n".encode("latin1"), {"separator": "~~", "encoding": "latin1"},
     ("é", "b", "", "")),
    ("user\titem\né\tb\n".encode("utf-16"), {"encoding": "UTF-16"}, ("é", "b", "", "")),
    ("user;item;value\na;b;1.500\n", {"decimal": "comma"}, ("a", "b", "1500", "")),
    ("user,item,date\na,b,01/02/2024\n", {"time_format": "day-first"},
     ("a", "b", "", "2024-02-01T00:00:00Z")),
    ("user,item,date\na,b,45372.5\n", {"time_format": "excel"},
     ("a", "b", "", "2024-03-21T12:00:00Z")),
    ("user,item,date\na,b,10h05 2024.21.3\n", {"time_format": "%Hh%M %Y.%d.%m"},
     ("a", "b", "", "2024-03-21T10:05:00Z")),
    ("user,item,date\na,b,20240321\n", {}, ("a", "b", "", "2024-03-21T00:00:00Z")),
    ('user\titem\na\t"Big" hat\n', {}, ("a", '"Big" hat', "", "")),
    ('user,item\na,12" record\n', {}, ("a", '12" record', "", "")),
])
def test_one_row(server, file, options, expected):
    server.upload("events", file, **options)
    assert stored(server) == [expected]


def test_the_last_row_can_settle_the_order_of_dates(server):
    rows = "".join(f"u{i},a,01/02/2024\n" for i in range(6000))
    server.upload("events", f"user,item,date\n{rows}last,a,13/02/2024\n")
    assert set(stored(server, "time")) == {("2024-02-01T00:00:00Z",), ("2024-02-13T00:00:00Z",)}


def test_milliseconds_that_look_like_a_date_follow_their_column(server):
    server.upload("events", with_times(202403211000, 1709422200000))
    assert stored(server, "time") == [("1976-05-31T15:06:51Z",), ("2024-03-02T23:30:00Z",)]


def test_characters_and_line_ends_may_straddle_the_buffers(server):
    items = {f"語{i}" + "語" * (i % 7) for i in range(12000)}
    file = "user,item\r\n" + "".join(f"u,{item}\r\n" for item in items) + ",guest\r\n"
    report = server.upload("events", gzip.compress(file.encode("shift_jis")), encoding="shift_jis")
    assert {item for item, in stored(server, "item")} == items
    assert skips(report) == {"no user": (1, [12002])}


@pytest.mark.parametrize("cells, users", [
    (["17.0", "", "18.0"], ["17", "18"]),
    (["17.0", "18"], ["17.0", "18"]),
    (["17.0", '"18.0"'], ["17.0", "18.0"]),
])
def test_point_zero_goes_only_when_every_id_has_it_unquoted(server, cells, users):
    report = server.upload("events", "user,item\n" + "".join(f'{cell},"a"\n' for cell in cells))
    assert [user for user, in stored(server, "user")] == users
    assert (".0" in report["columns"][0].get("note", "")) == (users[0] == "17")


def test_an_order_export(server):
    report = server.upload("events", (
        "InvoiceNo,StockCode,Quantity,InvoiceDate,UnitPrice,CustomerID\n"
        "1,MUG,6,2024-03-21 08:26:00,2.55,41.0\n"
        "2,MUG,1,2024-03-21 08:27:00,2.55,\n"
        "C3,PAN,-1,2024-03-21 08:28:00,9.00,42.0\n"
        "4,PAN,1,2024-03-21 08:29:00,9.00,NULL\n"))
    assert stored(server, "user", "item", "type", "value") == [("41", "MUG", "purchase", "6")]
    assert skips(report) == {"no user": (2, [3, 5]), "return (negative quantity)": (1, [4])}
    assert [column["read_as"] for column in report["columns"]] == \
        ["ignore", "item", "value", "time", "ignore", "user"]
    assert report["types"] == [{"type": "purchase", "rows": 1, "counts_as": "interest"}]


def test_guests_and_orders_that_fell_through_are_skipped(server):
    file = ("Order Status,Customer User ID,SKU\nCompleted,7,a\nCompleted,0,b\n"
            "wc-cancelled,8,c\n,8,d\n,9,e\n")
    assert skips(server.upload("events", file)) == {
        "guest (customer 0)": (1, [3]), "order cancelled, failed or refunded": (2, [4, 5])}
    assert stored(server, "user", "item") == [("7", "a"), ("9", "e")]
    assert server.upload("events", file, status="none")["added"] == 2
    assert server.upload("events", "customer_id,item\n0,a\n")["added"] == 1


@pytest.mark.parametrize("name", ["kind", "Transaction Type"])
def test_a_column_of_types_outranks_the_quantity(server, name):
    report = server.upload("events", f"user,item,Qty,{name},amount\nu,a,1,purchase,5\n"
                                     "u,b,1,view,\nu,c,1,refund,-5\nu,d,1,Cancelled,\n")
    assert {row["type"]: row["counts_as"] for row in report["types"]} == {
        "purchase": "interest", "view": "interest", "refund": "unwanted", "Cancelled": "unwanted"}


@pytest.mark.parametrize("name, kept, undone", [
    ("what", "sale", "Refund"), ("is_returned", "0", "1"), ("Total", "-", "-9.50"),
    ("status", "paid", "returned")])
def test_a_refund_is_never_a_purchase(server, name, kept, undone):
    file = f"user,item,qty,{name}\nu,a,1,{kept}\nu,b,1,{undone}\n"
    assert server.upload("events", file)["skipped"] == 1
    assert stored(server, "item") == [("a",)]
    assert server.upload("events", file, status="none")["added"] == 1


@pytest.mark.parametrize("name", ["kind", "type"])
def test_a_kind_of_item_makes_no_like_of_a_low_rating_or_a_miss(server, name):
    server.upload("events", f"user,item,rating,{name}\nu,a,1,movie\nu,b,,view\nu,c,5,refund\n")
    server.upload("events", f"user,item,clicked,{name}\nu,d,0,banner\n")
    assert dict(stored(server, "item", "type")) == {
        "a": "rating", "b": "view", "c": "refund", "d": "impression"}


def test_min_value_keeps_a_return_as_unwanted(server):
    report = server.upload("events", "user,item,qty,total\nu,a,-1,-9.50\n", min_value=1)
    assert [row["counts_as"] for row in report["types"]] == ["unwanted"]


def test_a_returned_loan_and_a_title_are_no_refunds(server):
    file = "customer_email,item,returned,status,title\nu,a,true,returned,Refund\n"
    assert server.upload("events", file)["added"] == 1


def test_a_cancelled_order_leaves_the_customers_next_one(server):
    server.upload("events", "user,item,date,status\nu,a,2024-01-05,cancelled\nu,b,,\n"
                            "u,c,2024-01-05,\nu,d,2024-02-09,\nu,e,,\n")
    assert stored(server, "item") == [("d",), ("e",)]


@pytest.mark.parametrize("records", [
    [{"event_name": "open", "user_pseudo_id": "v", "items": []},
     {"event_name": "view", "user_pseudo_id": "v", "items": [{"item_id": "a"}]},
     {"event_name": "buy", "user_id": "u", "user_pseudo_id": "v",
      "items": [{"item_id": "a", "quantity": "2", "event_name": "no"}, {"item_id": "b"}]}],
    [{"type": "page", "anonymousId": "v"},
     {"event": "view", "userId": None, "anonymousId": "v", "properties": {"product_id": "a"}},
     {"event": "buy", "userId": "u", "anonymousId": "v",
      "properties": {"products": [{"product_id": "a", "quantity": 2}, {"product_id": "b"}]}}],
], ids=["Google Analytics", "Segment"])
def test_analytics_exports_have_visitors_and_lists_of_items(server, records):
    assert skips(server.upload("events", "\n".join(map(json.dumps, records)))) == \
        {"no item": (1, [1])}
    assert stored(server, "user", "item", "type", "value") == \
        [("u", "a", "buy", "2"), ("u", "b", "buy", ""), ("v", "a", "view", "")]


def test_a_list_of_ids_is_an_event_for_each(server):
    server.upload("events", '{"user": "u", "items": ["a", 7]}')
    assert stored(server, "item") == [("7",), ("a",)]


def test_row_numbers_taken_for_users_get_a_warning(server):
    file = "".join(f"{row},u{row % 3}\n" for row in range(60))
    assert "user=NAME" in server.upload("events", file, header=False)["warnings"][0]


def test_a_running_import_shows_its_progress(server):
    file = "user,item\n" + "".join(f"u{row % 999},i{row % 1000}\n" for row in range(100000))

    def seen_midway():
        sent, seen = pool.submit(server.upload, "events", file, dry_run=True), []
        while not sent.done():
            seen += server.get("/admin/imports")["imports"]
        assert sent.result()["rows"] == 100000
        return [entry for entry in seen if entry["stage"] == "reading"]

    with ThreadPoolExecutor(1) as pool:
        entry = wait_until(seen_midway, "an import in progress")[0]
    assert (entry["kind"], entry["dry_run"]) == ("events", True)
    assert 0 < entry["rows"] < 100000 and 0 < entry["progress"] <= 1
    assert server.get("/admin/imports") == {"imports": []}


def test_a_dry_run_makes_no_database(tmp_path):
    done = run("import", "events", "-", "--dry-run", stdin=PLAIN, cwd=tmp_path)
    assert "2 events added" in done.stdout and not list(tmp_path.iterdir())


def test_the_report_says_how_events_count(server):
    def counted(file, **options):
        report = server.upload("events", file, dry_run=True, **options)
        return {(entry["type"], entry["counts_as"]): entry["rows"] for entry in report["types"]}

    ratings = "user,item,rating\na,x,5\na,y,3\na,z,1\n"
    assert counted(ratings) == {("rating", "rating"): 3}
    assert counted(ratings, min_value=4) == {("rating", "interest"): 1, ("rating", "unwanted"): 2}
    assert counted("user,item,event\na,x,view\na,y,dislike\n") == \
        {("view", "interest"): 1, ("dislike", "unwanted"): 1}
    assert counted("user,item,clicked\na,x,1\na,y,false\n") == \
        {("click", "interest"): 1, ("impression", "shown"): 1}
    assert server.get("/admin/stats")["events"] == 0


def test_dates_under_an_unknown_name_get_a_warning(server):
    assert "time=3" in server.upload("events", "user,item,Kiedy\na,b,21.03.2024\n")["warnings"][0]


def test_bad_rows_can_be_skipped(server):
    file = PLAIN.encode() + b'"two\nlines",a,x,\ncy,\xff,1,\ndi,"a"b,1,\ned,a,1,\n'
    report = server.upload("events", file, skip_bad_rows=True)
    assert (report["rows"], report["added"], report["skipped"]) == (6, 3, 3)
    assert skips(report) == {"unreadable": (3, [4, 6, 7])}
    assert "not a number" in report["skips"][0]["example"]


def test_sizes_have_limits(server):
    bomb = gzip.compress(b"user,item\na,b\n") + 70 * gzip.compress(b" " * (1 << 20) + b"\n")
    assert "expands" in server.refused(413, "POST", "/admin/import/events", bomb)
    long_line = PLAIN + "x" * (5 << 20)
    assert "line 4" in server.refused(413, "POST", "/admin/import/events", long_line)
    assert server.get("/admin/imports") == {"imports": []}


def test_the_command_gives_the_report_of_the_route(server, tmp_path):
    db = tmp_path / "other.db"
    done = run("import", "events", "-", "--db", db, "--json", "--min-value", "5", stdin=PLAIN)
    assert json.loads(done.stdout) == server.upload("events", PLAIN, min_value=5)
    assert "2 rows, 0 events added, 2 repeated" in \
        run("import", "events", "-", "--db", db, "--min-value", "5", stdin=PLAIN).stdout
    assert "--header=false" in run("import", "events", "-", "--db", db, stdin="1,2\n",
                                   status=1).stderr


def test_the_command_names_a_wrong_option_as_a_flag(tmp_path):
    for flag, message in [("--replace", "--replace is not for an import of events"),
                          ("--min-value=x", "--min-value must be a number")]:
        assert message in run("import", "events", "-", flag, cwd=tmp_path, status=1).stderr


def test_beside_a_server_the_command_prints_the_request(server):
    done = run("import", "events", "-", "--db", server.db, "--separator", ";", status=1)
    assert "curl" in done.stderr and "/admin/import/events?separator=%3B" in done.stderr
    assert "Dry run" in run("import", "events", "-", "--db", server.db, "--dry-run",
                            stdin=PLAIN).stdout
    assert server.get("/admin/stats")["events"] == 0
