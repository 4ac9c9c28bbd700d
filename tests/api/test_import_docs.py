"""The walk-throughs of docs/importing.md run as written, on a port of the test's choosing."""

import json
import re
import subprocess
from pathlib import Path

from harness import BINARY, PATIENCE, ROOT, environment

PAGE = (ROOT / "docs/importing.md").read_text()


def section(title):
    return PAGE.split(f"## {title}\n")[1].split("\n## ")[0]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def shell(script, folder):
    script = f'kgrec() {{ "{Path(BINARY).resolve()}" "$@"; }}\n{script}'
    return subprocess.run(["sh", "-ec", script], cwd=folder, env=environment(), check=True,
                          stdout=subprocess.PIPE, text=True, timeout=PATIENCE).stdout


def follow(serve, folder, setup, *requests):
    """Returns what the setup printed, and the reply to each request."""
    commands, db = re.fullmatch(r"(.*)kgrec serve --db (\S+) &\n", setup, re.S).groups()
    printed = shell(commands, folder)
    server = serve(db=folder / db, env={"KGREC_API_KEY": None, "KGREC_ADMIN_KEY": None})
    return printed, [json.loads(shell(f". ./{db}.keys\n{request}".replace(
        "http://127.0.0.1:8080", server.url), folder)) for request in requests]


def test_the_shop(serve, tmp_path):
    text = section("From a shop export to a recommendation")
    printed, (reply, nightly) = follow(serve, tmp_path, *blocks(text, "sh"))
    assert blocks(text, "text")[0] in printed
    assert reply["items"][0]["item"] == "teapot" and reply["items"][0]["why"]
    assert (nightly["repeated"], nightly["removed"]) == (5, 0)


def test_movielens_with_made_up_files(serve, tmp_path):
    _download, *steps = blocks(section("From MovieLens to a recommendation"), "sh")
    films = tmp_path / "ml-latest-small"
    films.mkdir()
    (films / "movies.csv").write_text(
        'movieId,title,genres\n1,"Rain, The (1990)",Drama|War\n2,Snow (1991),Drama\n')
    (films / "ratings.csv").write_text(
        "userId,movieId,rating,timestamp\n1,1,4.5,964982703\n2,2,5.0,964982704\n")
    _, (reply,) = follow(serve, tmp_path, *steps)
    assert "Rain, The (1990)" in reply["items"][0]["why"][0]["text"]
