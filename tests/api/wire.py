"""HTTP by hand, for requests that a well-behaved client library would not send."""

import json
import resource
import socket
from http.client import HTTPResponse

from harness import ADMIN_KEY, PATIENCE


def allow_many_connections():
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


class Wire:
    """One connection to a test's own server."""

    def __init__(self, server):
        self.socket = socket.create_connection(("127.0.0.1", server.port), PATIENCE)

    def head(self, method, path, key=ADMIN_KEY, **headers):
        lines = [f"{method} {path} HTTP/1.1", "Host: test", f"Authorization: Bearer {key}",
                 *(f"{name.replace('_', '-')}: {value}" for name, value in headers.items())]
        return self.send("\r\n".join(lines).encode() + b"\r\n\r\n")

    def request(self, method, path, body=b"", **options):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.head(method, path, Content_Length=len(data), **options).send(data)

    def begin(self, method, path, length, **options):
        """Sends the headers, and returns once the server has asked for the body."""
        self.head(method, path, Content_Length=length, Expect="100-continue", **options)
        assert self.socket.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        return self

    def send(self, data):
        self.socket.sendall(data)
        return self

    def response(self):
        response = HTTPResponse(self.socket)
        response.begin()
        return response

    def reply(self):
        """The status and the decoded JSON body."""
        response = self.response()
        return response.status, json.loads(response.read())

    def is_closed(self):
        """Waits for the server's next move, and says whether that was to hang up."""
        try:
            return self.socket.recv(1) == b""
        except ConnectionResetError:
            return True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
