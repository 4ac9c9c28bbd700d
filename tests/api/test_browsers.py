"""The page in docs/browsers.md, served from another origin and run in Chromium."""

import functools
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from browser import chromium
from harness import API_KEY, ROOT, ids, wait_until

PAGE = re.search(r"```html\n(.*?)```", (ROOT / "docs/browsers.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def shop(tmp_path):
    """The origin of a site that serves tmp_path."""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


@pytest.mark.browser
def test_the_documented_page_shows_recommendations_and_reports_a_click(serve, data, shop, tmp_path):
    server = serve("--allow-origin", shop, "--public-fields", "title,director")
    server.load(data)
    server.train("ease")
    token = server.post("/tokens", {"user": "u1"}, key=API_KEY)["token"]
    (tmp_path / "index.html").write_text(
        PAGE.replace("{{ kgrec_url }}", server.url).replace("{{ token }}", token))
    expected = server.post("/recommend", {"k": 6, "fields": ["title"]}, key=token)

    def reported(event_type):
        return [event for event in server.get("/users/u1")["events"]
                if event.get("type") == event_type]

    with chromium() as browser:
        browser.driver.get(shop)
        browser.sees("#recommended li p", "Because")
        assert browser.texts("li a") == [entry["fields"]["title"] for entry in expected["items"]]
        wait_until(lambda: len(reported("impression")) == 6, "the impressions")

        browser.click("li a")
        [click] = wait_until(lambda: reported("click"), "the click")
        assert unquote(browser.driver.current_url) == f"{shop}/products/{click['item']}"
        assert not browser.complaints()

    assert click["item"] == ids(expected)[0]
    assert {event["request_id"] for event in reported("impression")} == {click["request_id"]}
    assert click["item"] not in server.recommend("u1")
