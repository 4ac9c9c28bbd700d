"""Keys, browser tokens, CORS and the rate limit."""

import signal
import stat
import time

import pytest

from contract import SPEC
from harness import ADMIN_KEY, API_KEY, mint_token, wait_until

SHOP = "https://shop.example"
NO_KEYS = {"KGREC_API_KEY": None, "KGREC_ADMIN_KEY": None}
CLICK = {"item": "i1", "type": "click"}
PUBLIC = {"/health", "/ready", "/metrics", "/openapi.yaml", "/openapi.json"}
FOR_BROWSERS = {"/recommend", "/predict", "/similar", "/events"}
OPERATIONS = [(method.upper(), path) for path, operations in SPEC["paths"].items()
              for method in operations if method != "parameters"]


@pytest.fixture(scope="module")
def shared(serve_for_module):
    server = serve_for_module("--allow-origin", f"https://other.example,{SHOP}")
    server.put("/items/i1", {})
    return server


def test_each_credential_stops_where_it_should(shared):
    for method, template in OPERATIONS:
        path = template.replace("{", "").replace("}", "")
        if path in PUBLIC:
            assert shared.request(method, path, key=None).status == 200
            continue
        reply = shared.request(method, path, key=None)
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
        if path not in FOR_BROWSERS:
            assert "browser token" in shared.refused(403, method, path, key=mint_token("u"))
        if path.startswith("/admin/"):
            assert "admin key" in shared.refused(403, method, path, key=API_KEY)


@pytest.mark.parametrize("key", [ADMIN_KEY[:-1], ADMIN_KEY + "4", ADMIN_KEY.upper(), " ", ".."])
def test_a_near_miss_is_no_key(shared, key):
    shared.refused(401, "GET", "/admin/stats", key=key)


def test_an_unset_variable_gets_a_hint(shared):
    assert "kgrec.db.keys" in shared.refused(401, "POST", "/recommend", {}, key=" ")


def test_the_first_start_makes_private_keys_and_they_rotate(serve):
    server = serve(env=NO_KEYS)
    path = server.db.with_name("kgrec.db.keys")
    keys = dict(line.split("=") for line in path.read_text().splitlines())
    old, admin = keys["KGREC_API_KEY"], keys["KGREC_ADMIN_KEY"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert str(path) in server.log and old not in server.log and admin not in server.log
    server.restart().put("/items/i1", {}, key=admin)

    def rewrite(text, outcome):
        before = server.log.count(outcome)
        path.write_text(text)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: server.log.count(outcome) > before)

    def accepted():
        return [server.request("POST", "/events", {"user": "u", **CLICK}, key=key).status == 200
                for key in (old, mint_token("u", old), API_KEY, mint_token("u", API_KEY))]

    rewrite(f"KGREC_API_KEY='{API_KEY}, {old}'\nKGREC_ADMIN_KEY={admin}\n", "keys reloaded")
    assert accepted() == [True, True, True, True]
    minted = server.post("/tokens", {"user": "u"}, key=old)["token"]
    rewrite("KGREC_API_KEY=\n", "keys not reloaded")
    assert accepted() == [True, True, True, True]
    rewrite(f"KGREC_API_KEY={API_KEY}\nKGREC_ADMIN_KEY={admin}\n", "keys reloaded")
    assert accepted() == [False, False, True, True]
    server.post("/events", CLICK, key=minted)


@pytest.mark.parametrize("user", ["u", "uu", "uuu", "ü?>/🎬", 42])
def test_a_token_posts_for_its_own_user(shared, user):
    for token in (shared.post("/tokens", {"user": user}, key=API_KEY)["token"], mint_token(user)):
        assert shared.post("/events", CLICK, key=token)["added"] == 1
        assert shared.post("/events", [{"user": user, **CLICK}], key=token)["added"] == 1
    assert shared.get("/users", q=user)["users"][0] == {"user": str(user), "events": 4}


@pytest.mark.parametrize("claims, words", [
    ({"key": ADMIN_KEY}, "signature"),
    ({"algorithm": "none"}, "HS256"),
    ({"algorithm": "HS512"}, "HS256"),
    ({"exp": None}, "no expiry"),
    ({"exp": "never"}, "no expiry"),
    ({"exp": int(time.time()) - 1}, "expired"),
    ({"exp": int(time.time()) * 1000}, "milliseconds"),
    ({"nbf": int(time.time()) + 86400}, "not valid yet"),
    ({"sub": ["u"]}, "'sub' must be text"),
])
def test_a_bad_token_is_refused(shared, claims, words):
    assert words in shared.refused(401, "POST", "/events", CLICK, key=mint_token("u", **claims))


def test_a_token_cannot_be_altered(shared):
    header, _, signature = mint_token("u").split(".")
    claims = mint_token("victim").split(".")[1]
    for token in (f"{header}.{claims}.{signature}", f"{header}.{claims}.", f"{header}.{claims}"):
        shared.refused(401, "POST", "/events", CLICK, key=token)


@pytest.mark.parametrize("change, status, words", [
    ({"user": "victim"}, 403, "another user"),
    ({"type": "purchase"}, 403, "view, click, impression, dislike"),
    ({"type": None}, 403, "'type' must be one of"),
    ({"time": 1600000000}, 403, "'time'"),
    ({"value": 5}, 403, "'value'"),
    ({"item": "invented"}, 400, "no item 'invented'"),
])
def test_a_token_posts_only_plain_reports(shared, change, status, words):
    batch = [CLICK, {**CLICK, **change}]
    assert words in shared.refused(status, "POST", "/events", batch, key=mint_token("stranger"))
    shared.refused(404, "GET", "/users/stranger")


def test_a_token_with_no_user_posts_nothing(shared):
    for token in (mint_token(), shared.post("/tokens")["token"]):
        assert "no user" in shared.refused(403, "POST", "/events", {"user": "u", **CLICK},
                                           key=token)


def test_a_token_has_smaller_limits(shared):
    token = mint_token("bulky")
    assert "limit is 100" in shared.refused(413, "POST", "/events", [CLICK] * 101, key=token)
    assert "128" in shared.refused(413, "POST", "/events", " " * 200_000, key=token)


def test_the_rate_limit_holds_back_one_token_only(serve):
    server = serve("--token-rate", 1, "--allow-origin", "*")
    token = mint_token("eager")
    replies = [server.request("POST", "/events", [], key=token, headers={"Origin": SHOP})
               for _ in range(40)]
    assert [reply.status for reply in replies[:5]] == [200] * 5
    refusal = next(reply for reply in replies if reply.status == 429)
    assert refusal.headers["Retry-After"] == "1"
    assert refusal.headers["Access-Control-Allow-Origin"] == "*"
    server.post("/events", [], key=mint_token("patient"))
    server.post("/events", [], key=API_KEY)


def preflight(server, origin, path="/events"):
    return server.request("OPTIONS", path, key=None, headers={
        "Origin": origin, "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type"})


def test_a_preflight_needs_no_credential_but_an_allowed_origin(shared, server):
    reply = preflight(shared, SHOP)
    assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (204, SHOP)
    assert reply.headers["Access-Control-Allow-Headers"] == "Authorization, Content-Type"
    for reply in (preflight(shared, SHOP + ".other.example"), preflight(shared, "null"),
                  preflight(shared, SHOP, "/tokens"), preflight(server, SHOP)):
        assert reply.status == 403 and "Access-Control-Allow-Origin" not in reply.headers


def test_a_page_can_read_replies_and_errors_of_browser_routes_only(shared):
    def readable_by(method, path, origin=SHOP, **options):
        reply = shared.request(method, path, headers={"Origin": origin}, **options)
        return reply.headers["Access-Control-Allow-Origin"]

    assert readable_by("POST", "/events", body=[], key=mint_token("u")) == SHOP
    assert readable_by("POST", "/events", body=[], key="expired") == SHOP
    assert readable_by("POST", "/events", "https://unlisted.example", body=[]) is None
    assert readable_by("GET", "/admin/stats") is None
