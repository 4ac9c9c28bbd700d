"""The console in Chromium, from an empty database to a rollback."""

import json
import shlex

import pytest
from selenium.webdriver.common.keys import Keys

from browser import chromium
from contract import SPEC
from harness import ADMIN_KEY, API_KEY, run, to_csv, wait_until

MARKUP = "<i class='injected'>&amp;</i>"


def marked(rows, *columns):
    return [{**row, **{name: row[name] + MARKUP for name in columns}} for row in rows]


def assert_text_stayed_text(browser):
    assert MARKUP in "".join(browser.texts("main"))
    assert not browser.texts(".injected")


def sign_in(browser, server):
    browser.driver.get(server.url)
    browser.type(".sign-in input", API_KEY + Keys.ENTER)
    browser.sees("[role=alert]", "not this server's admin key")

    browser.driver.get(f"{server.url}/#key={ADMIN_KEY}")
    browser.sees(".steps [aria-current]", "Upload")
    assert ADMIN_KEY not in browser.driver.current_url


def upload(browser, server, data, folder):
    # No usual name fits "who", so the dry run fails until an option names that column.
    events = [{"who": event["user"], "item": event["item"], "time": event["time"]}
              for event in marked(data.events, "user", "item")]
    (folder / "events.csv").write_bytes(to_csv(events))
    browser.click(".steps [aria-current]")
    browser.type("[type=file]", folder / "events.csv")
    browser.sees(".data [role=alert] .bad", "who")
    browser.choose("[aria-label='Read who as']", "user")
    browser.sees("#import", f"Import {len(events)} rows")
    assert_text_stayed_text(browser)

    # Halfway through a swap of two columns the file cannot be read.
    for first, second in (("item", "user"), ("user", "item")):
        browser.choose("#column-1", first)
        browser.sees(".data [role=alert] .bad")
        browser.choose("#column-2", second)
        browser.sees("#import", f"Import {len(events)} rows")
    assert server.get("/admin/stats")["events"] == 0
    browser.click("#import")
    browser.sees(".notice.good", "stored")
    assert server.get("/admin/stats")["events"] == len(events)

    (folder / "items.csv").write_bytes(to_csv(marked(data.items, "item", "title")))
    browser.click("[value=items]")
    browser.type("[type=file]", folder / "items.csv")
    browser.choose("[aria-label='Read colour as']", "ignore")
    browser.click("#import")
    browser.sees(".notice.good", "stored")
    [found] = server.post("/recommend", {"k": 1, "fields": ["genre", "colour"]})["items"]
    assert list(found["fields"]) == ["genre"]


def train(browser, server):
    browser.click("nav [href='#/models']")
    browser.choose("#model", "lightkgcn")
    browser.click(".models summary")
    browser.type("[name=seed]", "7" + Keys.ENTER)
    browser.sees("#job-state", "lightkgcndone")
    assert len(browser.texts(".chart")) >= 2
    assert server.get("/admin/models")["versions"][0]["options"]["seed"] == 7

    browser.choose("#model", "ease")
    browser.click("#train")
    browser.sees("#activate-1", "Roll back")
    browser.click("#evaluate")
    browser.sees("#job-state", "Evaluating easedone")
    browser.sees(".models .notice.good", server.get("/admin/jobs/3")["result"]["verdict"])


def cancel(browser, server):
    browser.choose("#model", "lightkgcn")
    for option in ("epochs", "patience"):
        browser.type(f"[name={option}]", 100000)
    browser.click("#train")
    browser.click("#cancel")
    browser.sees("#job-state", "cancelled")
    assert server.get("/admin/models")["active"] == 2


def try_out(browser, server):
    browser.click("nav [href='#/try']")
    browser.sees(".graph .node.start")
    browser.type("#history", "no such title")
    browser.sees(".popup:not([hidden])", "Nothing matches")
    browser.type("#history", Keys.CONTROL + "a" + Keys.NULL + "Title")
    browser.sees("#history-matches li", "Title")
    browser.type("#history", " 41" + Keys.ENTER)  # before the matches of "Title 41" have come
    browser.sees(".chips [aria-label^='Remove Title 41']")
    browser.choose("#other", "1")
    browser.sees(".try .halves .card + .card h2", "Version 1 · lightkgcn")
    assert_text_stayed_text(browser)

    request = json.loads(shlex.split(browser.texts(".code pre")[0])[-1])
    assert request["history"] == ["i41" + MARKUP]
    assert browser.texts(".results strong") == [
        entry["fields"]["title"] for version in (2, 1)
        for entry in server.post("/recommend", {**request, "version": version})["items"]]

    browser.type("#filter", '{"gnere": "x"}' + Keys.ENTER)
    browser.sees(".try .warning", "gnere")


def split_and_roll_back(browser, server):
    browser.click("nav [href='#/models']")
    browser.click("#split-1")
    browser.sees("#end-split")
    assert server.get("/admin/split")["running"]

    browser.click("nav [href='#/try']")
    browser.sees(".results")
    assert not any(arm["replies"] for arm in server.get("/admin/split")["arms"])

    browser.click("nav [href='#/models']")
    browser.click("#activate-1")
    browser.sees("#activate-2", "Activate")
    assert server.get("/admin/models")["active"] == 1

    browser.click("nav [href='#/overview']")
    browser.sees(".overview", "version 1")
    browser.sees(".overview table", "/recommend")


def download(browser, server, folder):
    def fetched(name):
        browser.click(f"[name='{name}']")
        wait_until(lambda: (folder / name).exists() and (folder / name).stat().st_size, name)
        return folder / name

    browser.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                   {"behavior": "allow", "downloadPath": str(folder)})
    browser.click("nav [href='#/data']")
    for kind in ("events", "items", "triples", "recommendations"):
        assert fetched(f"{kind}.csv").read_bytes().decode() == server.get(f"/admin/export/{kind}")
    assert run("export", "events", "--db", fetched("kgrec-backup.db")).stdout == \
        server.get("/admin/export/events")


def sign_out_and_read_the_reference(browser):
    browser.click("#sign-out")
    browser.sees(".sign-in")
    browser.click("nav [href='#/api']")
    browser.sees(".operation")
    assert len(browser.texts(".operation")) == sum(map(len, SPEC["paths"].values()))


@pytest.mark.browser
def test_from_upload_to_rollback(server, data, tmp_path):
    with chromium() as browser:
        sign_in(browser, server)
        upload(browser, server, data, tmp_path)
        train(browser, server)
        cancel(browser, server)
        try_out(browser, server)
        split_and_roll_back(browser, server)
        download(browser, server, tmp_path / "downloads")
        sign_out_and_read_the_reference(browser)
        assert not browser.complaints()
