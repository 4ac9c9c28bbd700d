"""`kgrec demo`, used the way its own output says."""

import csv
import json
import re
import subprocess
from urllib.parse import unquote

import pytest

from harness import ROOT, Server, run, wait_until

with open(ROOT / "server/demo/films.csv", encoding="utf-8") as file:
    FILMS = {row["item"]: row for row in csv.DictReader(file)}

TASTES = {
    "sci-fi-fan": {"Science fiction"},
    "crime-fan": {"Crime"},
    "animation-fan": {"Animation", "Anime"},
    "romance-fan": {"Romance"},
    "classics-fan": {"Noir", "Mystery", "Romance"},
}


class Demo(Server):
    def arguments(self):
        return ["demo"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    temporary = tmp_path_factory.mktemp("temporary")
    env = {"TMPDIR": temporary, "KGREC_ADMIN_KEY": None, "KGREC_API_KEY": None}
    with Demo(tmp_path_factory.mktemp("demo"), env=env) as server:
        link = wait_until(lambda: re.search(rf"{server.url}/#key=(\S+)\n", server.log), "the link")
        server.admin_key = unquote(link[1])
        assert list(temporary.iterdir())
        yield server
    assert not list(temporary.iterdir()), "the demo left its database behind"


def test_the_demo_makes_sense_and_its_lines_work_when_pasted(demo):
    # A fan's film that is not in the catalogue would count here.
    stats = demo.get("/admin/stats")
    assert (stats["items"], stats["items_without_record"]) == (len(FILMS), 0)

    for fan, genres in TASTES.items():
        items = demo.post("/recommend", {"user": fan, "explain": True})["items"]
        fitting = [genres & set(FILMS[entry["item"]]["genre:list"].split("|")) for entry in items]
        assert sum(map(bool, fitting)) >= 7, (fan, items)
        assert all(entry["why"] for entry in items[:5])

    *questions, event = [
        json.loads(subprocess.run(line + " --fail-with-body --noproxy '*'", shell=True, check=True,
                                  capture_output=True).stdout)
        for line in demo.log.splitlines() if line.startswith("curl ")]
    assert questions and all(reply["items"] for reply in questions)
    assert event["added"] == 1
    assert "aliens" not in demo.recommend("sci-fi-fan", k=100)


def test_the_demo_keeps_out_of_a_real_database(tmp_path):
    refused = run("demo", "--db", tmp_path / "mine.db", "--listen", "127.0.0.1:0", status=1)
    assert "temporary database" in refused.stderr
    assert not list(tmp_path.iterdir())
