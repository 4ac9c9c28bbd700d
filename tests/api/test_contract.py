"""openapi.yaml itself, and the check that holds every other test against it."""

import json

import pytest

from contract import SPEC, check_exchange, check_value, resolve
from harness import Reply


def test_every_operation_is_complete_and_its_example_is_valid():
    tags = {tag["name"] for tag in SPEC["tags"]}
    for path, methods in SPEC["paths"].items():
        for method, operation in methods.items():
            what = f"{method} {path}"
            assert {"summary", "operationId", "security"} <= set(operation), what
            assert set(operation["tags"]) <= tags, what
            in_path = [each for each in operation.get("parameters", ()) if each["in"] == "path"]
            assert path.count("{") == sum("example" in each for each in in_path), what
            content = resolve(operation.get("requestBody", {})).get("content", {})
            if media := content.get("application/json"):
                check_value(media["example"], media["schema"], f"the example of {what}")


@pytest.mark.parametrize("status, query, body, complaint", [
    (200, {}, {"status": "alive", "mood": "fine"}, "'mood' was unexpected"),
    (200, {}, {}, "'status' is a required property"),
    (200, {}, {"status": None}, "status"),
    (200, {"verbose": "true"}, {"status": "alive"}, "verbose"),
    (201, {}, {"status": "alive"}, "status 201"),
    (500, {}, {"status": "alive"}, "application/json"),
])
def test_a_departure_fails_the_test(status, query, body, complaint):
    reply = Reply(status, {"Content-Type": "application/json"}, json.dumps(body).encode())
    with pytest.raises(AssertionError, match=complaint):
        check_exchange("GET", "/health", query, None, reply)
