"""Includes point one way: server, then storage, then core."""

import re

import pytest
from harness import ROOT

FORBIDDEN = {
    "core": r"storage/|server/|sqlite3|jansson|microhttpd|csv\.h",
    "storage": r"server/|microhttpd",
}


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_a_layer_includes_nothing_above_it(layer):
    includes = [(str(path.relative_to(ROOT)), name)
                for path in (ROOT / layer).rglob("*.[ch]")
                for name in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.M)]
    assert includes
    assert [pair for pair in includes if re.match(FORBIDDEN[layer] + r"|\.\./", pair[1])] == []
