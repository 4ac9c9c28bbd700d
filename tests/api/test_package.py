"""What `cmake --install` puts in place, and that the files in deploy/ agree with the program."""

import re
import subprocess

import pytest

from contract import ROOT
from harness import BINARY, run

pytestmark = pytest.mark.plain


def test_the_man_page_has_every_command():
    page = (ROOT / "deploy/debian/kgrec.1").read_text()
    section = page.split(".SH COMMANDS")[1].split(".SH")[0]
    assert re.findall(r"^\.TP\n\.B\w? (\w+)", section, re.M) == \
        re.findall(r"^  (\w+)  ", run("--help").stdout, re.M)


def test_deployment_files_set_only_variables_that_exist():
    flags = re.findall(r"--([\w-]+)", run("serve", "--help").stdout)
    known = {name.upper().replace("-", "_") for name in (*flags, "api-key", "admin-key")}
    used = {name for path in (ROOT / "deploy").glob("*/*")
            for name in re.findall(r"KGREC_(\w+)", path.read_text())}
    assert used and used <= known


def test_an_installation_has_all_that_its_units_and_pages_point_to(tmp_path):
    subprocess.run(["cmake", "--install", BINARY.parent, "--prefix", tmp_path / "usr"], check=True)
    assert subprocess.check_output([tmp_path / "usr/bin/kgrec", "--version"], text=True) == \
        run("--version").stdout
    texts = [*tmp_path.rglob("*.service"), *tmp_path.rglob("*.md")]
    named = {path for text in texts
             for path in re.findall(r"/(usr/share/(?:doc/)?kgrec/[\w./-]*\w)", text.read_text())}
    assert named and [path for path in named if not (tmp_path / path).exists()] == []
