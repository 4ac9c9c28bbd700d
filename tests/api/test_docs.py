"""The `sh` blocks of README.md and docs/ run as written, each page from top to bottom.

A page starts in a folder with a small trained kgrec.db, and a server on it. A block that imports,
trains or serves runs with that server stopped, and its `kgrec serve` starts the next one. Pages
write the address as http://127.0.0.1:8080, and the keys as $KGREC_API_KEY and $KGREC_ADMIN_KEY.
Whatever address they give, curl connects to the test's server, and any error reply fails the page.
"""

import csv
import re
import shlex
import shutil
import subprocess

import pytest

from harness import BINARY, PATIENCE, ROOT, SANITIZER_REPORT, environment, run, to_csv

PAGES = {page.name: page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}

# By page and by how the block starts: why it cannot run here.
NOT_RUN = {
    ("README.md", "deploy/run"): "builds the project, and runs these tests",
    ("importing.md", "curl -O"): "downloads MovieLens, for which made-up files stand in",
    ("operations.md", ""): "needs root, systemd or Docker",
    ("quality.md", ""): "needs public data sets, and minutes",
    ("replicas.md", ""): "needs root, systemd and Litestream",
    ("testing.md", "tests/"): "runs these tests, and longer ones",
}

# What pages take the reader to have.
FILES = {
    "products.csv": "sku,title,brand\nmug,Mug,Kiln\npot,Pot,Kiln\n",
    "orders.csv": "email,sku,quantity\na@example.com,mug,1\nb@example.com,pot,2\n",
    "ml-latest-small/movies.csv":
        'movieId,title,genres\n1,"Rain, The (1990)",Drama|War\n2,Snow (1991),Drama\n',
    "ml-latest-small/ratings.csv":
        "userId,movieId,rating,timestamp\n1,1,4.5,964982703\n2,2,5.0,964982704\n",
}

# What a page's commands must print, beside succeeding.
PRINTED = {
    "README.md": ["Because you liked Alien"],
    "importing.md": ["Because you liked Rain, The (1990)", '{"items":[{"item":"teapot"',
                     '"repeated":5,"removed":0',
                     re.search(r"```text\n(Import 1.*?)```", PAGES["importing.md"], re.S)[1]],
}

NEEDS_THE_DATABASE = re.compile(r"^(build/)?kgrec (import|train|serve)\b", re.M)
SERVE = re.compile(r"(.*)^(?:build/)?kgrec serve\b([^&#\n]*)[^\n]*\n", re.M | re.S)


def blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", PAGES[page], re.M | re.S)


def runnable(page):
    starts = tuple(start for name, start in NOT_RUN if name == page)
    return [block for block in blocks(page) if not block.startswith(starts)]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """The first films of the demo, with users such as ann, and two versions."""
    folder = tmp_path_factory.mktemp("docs")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    with (ROOT / "server/demo/films.csv").open() as file:
        films = sorted(csv.DictReader(file), key=lambda film: next(iter(film.values())))[:30]
    names = [next(iter(film.values())) for film in films]
    events = [{"user": f"u{user}" if user else "ann", "item": names[(user + step) % len(names)],
               "time": 1700000000 + 100 * step + user} for user in range(40) for step in range(6)]
    run("import", "items", "-", stdin=to_csv(films), cwd=folder)
    run("import", "events", "-", stdin=to_csv(events), cwd=folder)
    for model in ("popular", "ease"):
        run("train", "--model", model, cwd=folder)
    return folder


class Reader:
    """Follows a page. Blocks share a shell until one stops the server."""

    def __init__(self, folder, serve):
        self.folder, self.serve, self.printed = folder, serve, ""
        self.start()

    def start(self, *flags):
        db = flags[flags.index("--db") + 1] if "--db" in flags else "kgrec.db"
        self.server = self.serve(*(self.folder / db if flag == db else flag for flag in flags),
                                 db=self.folder / db,
                                 env={"KGREC_API_KEY": None, "KGREC_ADMIN_KEY": None})

    def type(self, commands):
        prelude = (f'PATH="$PWD/build:$PATH"; set -a; . {shlex.quote(str(self.server.db))}.keys\n'
                   "curl() { command curl --fail --noproxy '*' "
                   f'--connect-to ::127.0.0.1:{self.server.port} "$@"; }}\nset -x\n')
        done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", prelude + commands],
                              cwd=self.folder, env=environment(), stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=PATIENCE)
        if done.returncode != 0 or SANITIZER_REPORT.search(done.stderr):
            pytest.fail(done.stderr)
        self.printed += done.stdout

    def follow(self, page):
        pending = ""
        for block in runnable(page):
            if not NEEDS_THE_DATABASE.search(block):
                pending += block
                continue
            self.type(pending)
            self.server.stop()
            commands, flags = found.groups() if (found := SERVE.fullmatch(block)) else (block, "")
            self.type(commands)
            self.start(*shlex.split(flags))
            pending = ""
        self.type(pending)


@pytest.mark.parametrize("page", sorted(filter(runnable, PAGES)))
def test_the_commands_of(page, prepared, serve, tmp_path):
    folder = shutil.copytree(prepared, tmp_path / "reader")
    (folder / "build").mkdir()
    (folder / "build/kgrec").symlink_to(BINARY)
    reader = Reader(folder, serve)
    reader.follow(page)
    for text in PRINTED.get(page, []):
        assert text in reader.printed
