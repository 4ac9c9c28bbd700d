"""Fixtures. A server that crashes, trips a sanitizer or exits uncleanly fails its test."""

import contextlib

import pytest

pytest.register_assert_rewrite("contract", "harness")

from harness import Server  # noqa: E402
from simulated import simulate  # noqa: E402


def pytest_configure(config):
    for marker in ("browser: drives Chromium", "threads: also runs under ThreadSanitizer",
                   "plain: does not run under sanitizers"):
        config.addinivalue_line("markers", marker)


@contextlib.contextmanager
def servers(tmp_path_factory):
    with contextlib.ExitStack() as started:
        def make(*flags, start=True, **options):
            server = Server(tmp_path_factory.mktemp("kgrec"), *flags, **options)
            started.callback(server.close)
            return server.start() if start else server

        yield make


@pytest.fixture
def serve(tmp_path_factory):
    """serve(*flags, env=, db=, prefix=, start=) gives a Server that is stopped after the test."""
    with servers(tmp_path_factory) as make:
        yield make


@pytest.fixture(scope="module")
def serve_for_module(tmp_path_factory):
    """As `serve`, for a fixture that the tests of a module share."""
    with servers(tmp_path_factory) as make:
        yield make


@pytest.fixture
def server(serve):
    """A server with an empty database."""
    return serve()


@pytest.fixture(scope="session")
def data():
    return simulate()


@pytest.fixture
def loaded(server, data):
    """A server that holds `data`, and no model."""
    server.load(data)
    return server
